package plugin

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/heliostat/heliostat/internal/projectfile"
	"github.com/heliostat/heliostat/internal/userenv"
)

// cobraExclusions is the annotation in which MarkFlagsMutuallyExclusive lists a flag's groups.
const cobraExclusions = "cobra_annotation_mutually_exclusive"

var (
	// dashboardFlags say where the cluster's token is sent, as kubectl's flags do for the user's own.
	dashboardFlags = []string{"address", "headers", "verify"}
	// oneRunFlags make no sense as a project's setting.
	oneRunFlags = []string{projectFileFlag, noProjectFileFlag, saveFlag, "dry-run", "file", "help", "yes", "unset-env"}
	// pathFlags name local files, as does any flag that is marked for their completion.
	pathFlags = []string{workingDirFlag, "runtime-env", "filename", "output"}

	// insteadOfShape are the flags that stand in for all those that describe a new cluster.
	insteadOfShape = []string{"ray-cluster", "filename", "file"}
	// exclusivePairs are those that the commands refuse, or take for the same, without cobra's help.
	exclusivePairs = [][2]string{
		{"ray-cluster", queueFlag},
		{"ray-cluster", keepFlag},
		{"ray-cluster", retriesFlag},
		{"ray-cluster", disruptionsFlag},
		{poolFlag, "ray-cluster"},
		{poolFlag, "filename"},
		{poolFlag, queueFlag},
		{poolFlag, keepFlag},
		{keepFlag, queueFlag},
		{keepFlag, scheduleFlag},
		{autoscaleMinFlag, minReplicasFlag},
		{autoscaleMaxFlag, maxReplicasFlag},
	}
)

func projectRules(commands map[string]*cobra.Command) projectfile.Rules {
	sections := map[string]*pflag.FlagSet{}
	for section, command := range commands {
		sections[section] = command.Flags()
		sections[section].AddFlagSet(command.InheritedFlags())
	}

	connectionFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	genericclioptions.NewConfigFlags(false).AddFlags(connectionFlags)
	shapeFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(clusterShape).bind(shapeFlags)

	return projectfile.Rules{
		Sections: sections,
		Refusal:  func(flag string) string { return refusalInProject(flag, connectionFlags) },
		Check:    checkInFile,
		IsPath:   isPathFlag,
		Written:  []string{"output"},
		Exclude:  func(a, b projectfile.Setting) bool { return excludes(a, b, shapeFlags) || excludes(b, a, shapeFlags) },
		Subject:  subjectOf,
	}
}

func refusalInProject(flag string, connectionFlags *pflag.FlagSet) string {
	isKubectls := connectionFlags.Lookup(flag) != nil && flag != namespaceFlag
	switch {
	case isKubectls || slices.Contains(dashboardFlags, flag):
		return "is not allowed in a project file, which must not choose where your credentials go"
	case slices.Contains(oneRunFlags, flag):
		return "is not allowed in a project file, because it is for one run"
	}
	return ""
}

// checkInFile refuses one value of a key, in the project file or in `create cluster --file`.
func checkInFile(key, value string) error {
	resourceName := strings.TrimPrefix(strings.TrimPrefix(key, "head-"), "worker-")
	var err error
	switch resourceName {
	case "cpu", "memory", "gpu", "tpu", "ephemeral-storage":
		_, err = parseAmount(resourceName, value)
	case "autoscaler", "version":
		err = checkAutoscaler(value)
	case volumeFlag:
		_, err = userenv.MountPath(value)
	case secretFlag:
		err = userenv.CheckSecret(value)
	case envFlag:
		err = checkVariableInFile(value)
	case poolFlag:
		err = checkPoolName(value)
	case namespaceFlag:
		if value != "" && len(validation.IsDNS1123Label(value)) > 0 {
			err = errors.New("is not a valid name: use at most 63 characters of a-z, 0-9 and '-'")
		}
	}
	return err
}

func checkVariableInFile(text string) error {
	if !strings.Contains(text, "=") {
		return errors.New("has a name with no value, and a file may not read your environment: " +
			"write NAME=VALUE, use env-file, or give --env NAME on the command line")
	}
	return userenv.CheckVariable(text)
}

func isPathFlag(flag *pflag.Flag) bool {
	_, isFile := flag.Annotations[cobra.BashCompFilenameExt]
	_, isDirectory := flag.Annotations[cobra.BashCompSubdirsInDir]
	return isFile || isDirectory || slices.Contains(pathFlags, flag.Name)
}

// isOn is false of a setting such as --ray-cluster "", which only turns off a lower one of its own name.
func isOn(setting projectfile.Setting) bool {
	return !slices.Equal(setting.Values, []string{""}) && !slices.Equal(setting.Values, []string{"false"})
}

func excludes(a, b projectfile.Setting, shapeFlags *pflag.FlagSet) bool {
	if a.Flag == b.Flag || !isOn(a) {
		return false
	}
	// The commands refuse a flag of the shape whatever its value.
	if slices.Contains(insteadOfShape, a.Flag.Name) && shapeFlags.Lookup(b.Flag.Name) != nil {
		return true
	}
	if a.Flag.Name == poolFlag && shapeFlags.Lookup(b.Flag.Name) != nil {
		return !slices.Contains(metadataFlags, b.Flag.Name)
	}

	inOneGroup := slices.ContainsFunc(a.Flag.Annotations[cobraExclusions], func(group string) bool {
		return slices.Contains(strings.Fields(group), b.Flag.Name)
	})
	isPair := inOneGroup || slices.Contains(exclusivePairs, [2]string{a.Flag.Name, b.Flag.Name})
	return isPair && isOn(b)
}

// subjectOf is the variable, the Secret or the path that one value sets. It is empty for any other flag.
func subjectOf(flag, value string) string {
	name, _, isVariable := strings.Cut(value, "=")
	switch {
	case flag == secretFlag && !isVariable:
		return "Secret " + name
	case flag == secretFlag || flag == envFlag || flag == "unset-env":
		return "variable " + name
	case flag == volumeFlag:
		path, _ := userenv.MountPath(value)
		return "path " + path
	}
	return ""
}
