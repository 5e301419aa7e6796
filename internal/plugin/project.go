package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heliostat/heliostat/internal/projectfile"
)

const (
	projectFileFlag   = "project-file"
	noProjectFileFlag = "no-project-file"
	saveFlag          = "save"
	namespaceFlag     = "namespace"
)

// sectionCommands are the commands whose flags the project file holds, by the name of their section.
var sectionCommands = map[string]string{
	"job":         "job submit",
	"serve":       "serve deploy",
	"cluster":     "create cluster",
	"create-pool": "create pool", // the key pool is the flag of `job submit`
}

// withoutProject are the commands that do not work in one namespace, and so have no use for the project's.
var withoutProject = []string{"render", "version", "migrate"}

// project is the project file as one command uses it.
type project struct {
	path    string
	ignored bool
	save    bool

	// file is nil if the command takes no flags from one.
	file *projectfile.File
	// typed is what the command line gave, and taken what the file added.
	typed []projectfile.Setting
	taken []projectfile.Setting
	// defaultDir is a directory that the command packs because nobody has named one.
	defaultDir string
	// unsaved is the section that --save is still to write, or is empty.
	unsaved string
	// settingsFiles hold more of the command's settings, and like the project file are no part of the code.
	settingsFiles []string
}

// addProjectFile has each command read the project file before it runs. Call it once the root has all its commands.
func (a *app) addProjectFile(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.project.path, projectFileFlag, "",
		"The file that holds the project's flags. The default is "+projectfile.Name+", here or in a parent directory.")
	flags.BoolVar(&a.project.ignored, noProjectFileFlag, false, "Ignore the project's file.")
	root.MarkFlagsMutuallyExclusive(projectFileFlag, noProjectFileFlag)

	sections := map[string]*cobra.Command{}
	for _, command := range commandsUnder(root) {
		name := strings.TrimPrefix(command.CommandPath(), root.CommandPath()+" ")
		family, _, _ := strings.Cut(name, " ")
		section := sectionOf(name)
		run := command.RunE

		switch {
		case section != "":
			sections[section] = command
			command.Flags().BoolVar(&a.project.save, saveFlag, false,
				"Write these flags to the project's file, so that the next run needs none. No secret is written.")
			command.RunE = func(command *cobra.Command, args []string) error {
				return a.runInProject(section, sections, func() error { return run(command, args) })
			}
		case run != nil && !slices.Contains(withoutProject, family):
			command.RunE = func(command *cobra.Command, args []string) error {
				if err := a.useProjectNamespace(family, command.Flags()); err != nil {
					return err
				}
				return run(command, args)
			}
		}
	}
}

// commandsUnder lists the commands that have none of their own.
func commandsUnder(parent *cobra.Command) []*cobra.Command {
	if !parent.HasSubCommands() {
		return []*cobra.Command{parent}
	}
	var commands []*cobra.Command
	for _, child := range parent.Commands() {
		commands = append(commands, commandsUnder(child)...)
	}
	return commands
}

func sectionOf(commandName string) string {
	for section, name := range sectionCommands {
		if name == commandName {
			return section
		}
	}
	return ""
}

// runInProject runs a section's command with the file's flags.
func (a *app) runInProject(section string, sections map[string]*cobra.Command, run func() error) error {
	p := &a.project
	if p.save && p.ignored {
		return errors.New("--save cannot be used with --no-project-file: name another file with --project-file")
	}
	file, err := p.read(projectRules(sections))
	if err != nil {
		return err
	}
	if file == nil {
		return run()
	}

	p.file = file
	p.typed = projectfile.Typed(sections[section].Flags())
	p.taken, err = file.Apply(section)
	if err != nil {
		return err
	}
	if len(p.taken) > 0 {
		a.say("Using %s: %s (--no-project-file ignores it)", file.Path, describeSettings(p.taken))
	}
	if p.save {
		p.unsaved = section
	}

	if err := run(); err != nil {
		return err
	}
	return a.saveProject()
}

// read gives nil if there is no file to read or to write.
func (p *project) read(rules projectfile.Rules) (*projectfile.File, error) {
	path := p.path
	if path == "" && !p.ignored {
		path = projectfile.Find()
	}
	switch {
	case path == "" && p.save:
		return projectfile.Parse(projectfile.Name, "", rules)
	case path == "":
		return nil, nil
	}

	file, err := projectfile.Read(path, rules)
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.save:
		return projectfile.Parse(path, "", rules)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("--project-file %s does not exist: check the path, or create it with --save", path)
	}
	return file, err
}

// useProjectNamespace lets a command with no section find what those with one have made.
func (a *app) useProjectNamespace(family string, flags *pflag.FlagSet) error {
	if flags.Changed(namespaceFlag) || flags.Changed("all-namespaces") {
		return nil
	}
	file, err := a.project.read(projectRules(nil))
	if file == nil {
		return err
	}
	namespace, err := file.Namespace(family)
	if err != nil || namespace == "" {
		return err
	}

	a.say("Using %s: namespace=%s (--no-project-file ignores it)", file.Path, namespace)
	return flags.Set(namespaceFlag, namespace)
}

// isTyped tells a flag on the command line from one that the project file holds for every run.
func (a *app) isTyped(flags *pflag.FlagSet, name string) bool {
	return flags.Changed(name) && len(a.project.valuesTaken(name)) == 0
}

// passOverInProject unsets the file's settings for flags that an argument on the command line rules out.
func (a *app) passOverInProject(flags []string, reason string) {
	var kept []projectfile.Setting
	for _, setting := range a.project.taken {
		name := setting.Flag.Name
		if !slices.Contains(flags, name) {
			kept = append(kept, setting)
			continue
		}
		setting.Flag.Changed = false
		a.say("Passing over %s in %s, because %s", name, a.project.file.Path, reason)
	}
	a.project.taken = kept
}

// valuesTaken are those that the file has given a flag.
func (p *project) valuesTaken(flag string) []string {
	var values []string
	for _, setting := range p.taken {
		if setting.Flag.Name == flag {
			values = append(values, setting.Values...)
		}
	}
	return values
}

// describeSettings shows what the file makes the command read or mount. It leaves out values that may be private.
func describeSettings(settings []projectfile.Setting) string {
	var words []string
	for _, setting := range settings {
		for _, value := range setting.Values {
			word := setting.Flag.Name + "=" + value
			isFreeText := strings.ContainsAny(value, "={") && setting.Flag.Name != secretFlag
			if isFreeText || hasCredential(value) || strings.ContainsFunc(value, unicode.IsControl) {
				word = setting.Flag.Name
			}
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, ", ")
}
