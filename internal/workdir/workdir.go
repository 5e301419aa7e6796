// Package workdir packs a local directory for a Ray job, by the rules of Ray's own client.
package workdir

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxSize is the largest upload that Ray's dashboard takes.
const MaxSize = 100 << 20

var errTooLarge = fmt.Errorf("is larger than Ray's limit of %d MiB when zipped", MaxSize>>20)

// Package is a file to upload.
type Package struct {
	// Name follows from the contents, so that Ray can recognise a package that it already has.
	Name  string
	Data  []byte
	Files int
	// LeftOut names the files that were kept out because they may hold secrets.
	LeftOut []string
}

// URI is how a runtime environment names the package.
func (p Package) URI() string { return "gcs://" + p.Name }

// What Pack's last argument says the directory is.
const (
	AsWorkingDir = false
	AsModule     = true
)

// Pack zips a directory, leaving out excludes, .env files and what .gitignore and .rayignore files list. A zip file or
// a wheel is taken as it is, and a tarball becomes a zip file. A module keeps its directory's or its file's name, and
// the default excludes apply only to a working directory.
func Pack(root string, excludes []string, module bool) (Package, error) {
	return Options{Excludes: excludes}.Pack(root, module)
}

// Pack is the function Pack with more options.
func (o Options) Pack(root string, module bool) (Package, error) {
	info, err := os.Stat(root)
	if err != nil {
		return Package{}, err
	}

	isWheel := module && strings.HasSuffix(root, ".whl")
	isScript := module && strings.HasSuffix(root, ".py")
	switch {
	case info.IsDir() && module:
		return o.packModule(root, info)
	case info.IsDir():
		o.Excludes = slices.Concat(defaultExcludes(), o.Excludes)
		return o.packDirectory(root, info, "")
	case isWheel:
		wheel, err := packFile(root, info)
		wheel.Name = filepath.Base(root) // pip reads the version from the name
		return wheel, err
	case isScript:
		return packScript(root, info)
	case strings.HasSuffix(root, ".zip"):
		return packFile(root, info)
	case isTarball(root):
		return packTarball(root)
	case module:
		return Package{}, fmt.Errorf("%s cannot be in py_modules: name a directory, or a .py, .whl, .zip or .tar.gz file", root)
	}
	return Package{}, fmt.Errorf("%s cannot be a working directory: name a directory, or a .zip or .tar.gz file", root)
}

func defaultExcludes() []string {
	if override, set := os.LookupEnv("RAY_OVERRIDE_RUNTIME_ENV_DEFAULT_EXCLUDES"); set {
		return strings.Split(override, ",")
	}
	return []string{".git", ".venv", "venv", "__pycache__"}
}

func (o Options) packModule(root string, info fs.FileInfo) (Package, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return Package{}, err
	}
	// Python's cache changes with each local run, and the package would change with it.
	o.Excludes = slices.Concat([]string{"__pycache__"}, o.Excludes)
	return o.packDirectory(root, info, filepath.Base(absolute))
}

// packDirectory puts the files under prefix in the archive.
func (o Options) packDirectory(root string, info fs.FileInfo, prefix string) (Package, error) {
	files, err := listFiles(root, info, o)
	if err != nil {
		return Package{}, err
	}
	files, leftOut := o.sift(files)

	data, err := zipFiles(root, prefix, files)
	if errors.Is(err, errTooLarge) {
		largest := slices.MaxFunc(files, func(a, b file) int { return cmp.Compare(a.info.Size(), b.info.Size()) })
		const format = "%s %w. Its largest file is %s, with %d MiB: " +
			"list such files in .gitignore, .rayignore or the runtime environment's excludes, " +
			"and put them in the image, on a volume or at a remote URI"
		return Package{}, fmt.Errorf(format, root, err, largest.name, largest.info.Size()>>20)
	}
	if err != nil {
		return Package{}, err
	}
	return Package{Name: nameOf(data), Data: data, Files: len(files), LeftOut: leftOut}, nil
}

// packScript puts a module of one file at the top of an archive.
func packScript(name string, info fs.FileInfo) (Package, error) {
	data, err := zipFiles(filepath.Dir(name), "", []file{{name: filepath.Base(name), info: info}})
	if errors.Is(err, errTooLarge) {
		return Package{}, fmt.Errorf("%s %w", name, err)
	}
	if err != nil {
		return Package{}, err
	}
	return Package{Name: nameOf(data), Data: data, Files: 1}, nil
}

func packFile(name string, info fs.FileInfo) (Package, error) {
	if info.Size() > MaxSize {
		return Package{}, fmt.Errorf("%s %w", name, errTooLarge)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return Package{}, err
	}
	return Package{Name: nameOf(data), Data: data, Files: 1}, nil
}

func nameOf(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("_ray_pkg_%x.zip", sum[:8])
}
