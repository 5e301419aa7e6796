package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/projectfile"
	"github.com/heliostat/heliostat/internal/workdir"
)

// runtimeEnvFlags can bring in a runtime environment, which names more local paths.
var runtimeEnvFlags = []string{"runtime-env", "runtime-env-json", "filename"}

// locate gives the place of a runtime environment's local path. One that the project file has brought in is relative
// to that file, and must stay in the project.
func (p *project) locate(path string) (string, error) {
	if !p.broughtIn(path) || namesPath(p.taken, path) {
		return path, nil
	}
	located, err := p.file.Locate(path)
	if err != nil {
		const format = "%s: the runtime environment's path %q %w: give the runtime environment on the command line"
		return "", fmt.Errorf(format, p.file.Path, path, err)
	}
	return located, nil
}

// broughtIn reports whether a path is the project file's choice, and not the user's.
func (p *project) broughtIn(path string) bool {
	isDefault := p.defaultDir != "" && path == p.defaultDir
	if isDefault || namesPath(p.typed, path) {
		return false
	}
	return namesPath(p.taken, path) || slices.ContainsFunc(p.taken, givesRuntimeEnv)
}

// workingDirGivesWay reports whether --working-dir is the file's, below a runtime environment on the command line.
func (p *project) workingDirGivesWay() bool {
	return len(p.valuesTaken(workingDirFlag)) > 0 && slices.ContainsFunc(p.typed, givesRuntimeEnv)
}

func givesRuntimeEnv(setting projectfile.Setting) bool {
	return slices.Contains(runtimeEnvFlags, setting.Flag.Name) && isOn(setting)
}

func namesPath(settings []projectfile.Setting, path string) bool {
	return slices.ContainsFunc(settings, func(setting projectfile.Setting) bool {
		return isPathFlag(setting.Flag) && slices.Contains(setting.Values, path)
	})
}

// readLocal reads a file that a runtime environment names.
func (a *app) readLocal(path string) ([]byte, error) {
	located, err := a.project.locate(path)
	if err != nil {
		return nil, err
	}
	return a.readText(located)
}

// packLocal packs a path that a runtime environment names, without the files that hold secrets or flags.
func (a *app) packLocal(path string, excludes []string, module bool) (workdir.Package, error) {
	located, err := a.project.locate(path)
	if err != nil {
		return workdir.Package{}, err
	}

	// A change of flags alone must not change the code's digest, and neither must the --save that makes the file.
	options := workdir.Options{Excludes: excludes, Secret: a.envFiles}
	options.Unneeded = []string{filepath.Join(located, projectfile.Name), string(a.output)}
	options.Unneeded = append(options.Unneeded, a.project.settingsFiles...)
	if a.project.file != nil {
		options.Unneeded = append(options.Unneeded, a.project.file.Path)
	}
	if a.project.broughtIn(path) {
		options.CheckLink = a.project.checkLink
	}

	packed, err := options.Pack(located, module)
	if len(packed.LeftOut) > 0 {
		a.sayEnvFilesLeftOut(located, packed.LeftOut)
	}
	return packed, err
}

func (p *project) checkLink(path string) error {
	if err := p.file.CheckInside(path); err != nil {
		return fmt.Errorf("%w: list it in .rayignore, or name the directory on the command line", err)
	}
	return nil
}

// sayEnvFilesLeftOut has no advice about a file that --env-file passes already.
func (a *app) sayEnvFilesLeftOut(root string, names []string) {
	const mostNamed = 5
	var paths, unused []string
	for _, name := range names {
		path := filepath.Join(root, name)
		paths = append(paths, path)
		if !slices.ContainsFunc(a.envFiles, func(given string) bool { return isSameFile(given, path) }) {
			unused = append(unused, name)
		}
	}

	list := strings.Join(paths[:min(len(paths), mostNamed)], ", ")
	if len(paths) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(paths)-mostNamed)
	}
	if len(unused) == 0 {
		a.say("Not uploading %s, whose variables --env-file passes", list)
		return
	}
	if a.envIsKept {
		a.say("Not uploading %s. The service keeps the variables of earlier deploys, which --env-file %s would update",
			list, filepath.Join(root, unused[0]))
		return
	}
	a.say("Not uploading %s, which may hold secrets: pass the variables with --env-file %s, "+
		"or upload the file with the line !%s in .rayignore", list, filepath.Join(root, unused[0]), unused[0])
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
