// Package workdir packs a local directory for a Ray job, by the rules of Ray's own client.
package workdir

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// MaxSize is the largest upload that Ray's dashboard takes.
const MaxSize = 100 << 20

// Package is a file to upload.
type Package struct {
	// Name follows from the contents, so that Ray can tell one that it has.
	Name  string
	Data  []byte
	Files int
}

// URI is how a runtime environment names the package.
func (p Package) URI() string { return "gcs://" + p.Name }

type file struct {
	name string
	info fs.FileInfo
}

// Pack zips a directory, leaving out excludes and what .gitignore and .rayignore files list. A zip file or a wheel is
// taken as it is. A module keeps its directory's name, and the default excludes apply only to a working directory.
func Pack(root string, excludes []string, module bool) (Package, error) {
	info, err := os.Stat(root)
	if err != nil {
		return Package{}, err
	}
	if !info.IsDir() {
		return packFile(root, info, module)
	}
	prefix := ""
	if absolute, err := filepath.Abs(root); err == nil && module {
		prefix = filepath.Base(absolute)
	} else if defaults, set := os.LookupEnv("RAY_OVERRIDE_RUNTIME_ENV_DEFAULT_EXCLUDES"); set {
		excludes = append(strings.Split(defaults, ","), excludes...)
	} else {
		excludes = append([]string{".git", ".venv", "venv", "__pycache__"}, excludes...)
	}
	files, err := walk(root, nil, []gitignore.Matcher{matcher(excludes, nil)}, []fs.FileInfo{info})
	if err != nil {
		return Package{}, err
	}
	var out bounded
	archive := zip.NewWriter(&out)
	for _, f := range files {
		if err = add(archive, path.Join(prefix, f.name), filepath.Join(root, f.name), f.info); err != nil {
			break
		}
	}
	if err = cmp.Or(err, archive.Close()); errors.Is(err, errTooLarge) {
		largest := slices.MaxFunc(files, func(a, b file) int { return cmp.Compare(a.info.Size(), b.info.Size()) })
		err = fmt.Errorf("%s %w. Its largest file is %s, with %d MiB: list such files in .gitignore, .rayignore or the runtime environment's excludes",
			root, err, largest.name, largest.info.Size()>>20)
	}
	return Package{nameOf(out.data.Bytes()), out.data.Bytes(), len(files)}, err
}

func nameOf(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("_ray_pkg_%x.zip", sum[:8])
}

func packFile(name string, info fs.FileInfo, module bool) (Package, error) {
	wheel := module && strings.HasSuffix(name, ".whl")
	if !wheel && !strings.HasSuffix(name, ".zip") {
		return Package{}, fmt.Errorf("%s is no directory and no zip file", name)
	}
	if info.Size() > MaxSize {
		return Package{}, fmt.Errorf("%s %w", name, errTooLarge)
	}
	data, err := os.ReadFile(name)
	if wheel {
		return Package{filepath.Base(name), data, 1}, err // pip reads the version from the name
	}
	return Package{nameOf(data), data, 1}, err
}

func matcher(lines, dir []string) gitignore.Matcher {
	var patterns []gitignore.Pattern
	for _, line := range lines {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, dir))
		}
	}
	return gitignore.NewMatcher(patterns)
}

// walk lists files and empty directories. It follows links as Ray does, but not back into a parent.
func walk(root string, dir []string, ignores []gitignore.Matcher, parents []fs.FileInfo) (files []file, err error) {
	here := filepath.Join(root, filepath.Join(dir...))
	for _, name := range []string{".gitignore", ".rayignore"} {
		if text, err := os.ReadFile(filepath.Join(here, name)); err == nil && (name != ".gitignore" || os.Getenv("RAY_RUNTIME_ENV_IGNORE_GITIGNORE") != "1") {
			ignores = append(slices.Clip(ignores), matcher(strings.Split(string(text), "\n"), dir))
		}
	}
	entries, err := os.ReadDir(here)
	if len(entries) == 0 && len(dir) > 0 {
		return []file{{path.Join(dir...), parents[len(parents)-1]}}, err
	}
	for _, entry := range entries {
		at := append(slices.Clip(dir), entry.Name())
		info, broken := os.Stat(filepath.Join(here, entry.Name()))
		switch {
		case broken != nil || slices.ContainsFunc(ignores, func(m gitignore.Matcher) bool { return m.Match(at, info.IsDir()) }):
		case info.Mode().IsRegular():
			files = append(files, file{path.Join(at...), info})
		case info.IsDir() && !slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			below, err := walk(root, at, ignores, append(slices.Clip(parents), info))
			if files = append(files, below...); err != nil {
				return nil, err
			}
		}
	}
	return files, err
}

// add leaves the time out, so that the same contents make the same package.
func add(archive *zip.Writer, name, source string, info fs.FileInfo) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	if header.SetMode(info.Mode()); info.IsDir() {
		header.Name += "/"
	}
	entry, err := archive.CreateHeader(header)
	if err != nil || info.IsDir() {
		return err
	}
	contents, err := os.Open(source)
	if err != nil {
		return err
	}
	defer contents.Close()
	_, err = io.Copy(entry, contents)
	return err
}

var errTooLarge = fmt.Errorf("is larger than Ray's limit of %d MiB when zipped", MaxSize>>20)

type bounded struct{ data bytes.Buffer }

func (b *bounded) Write(more []byte) (int, error) {
	if b.data.Len()+len(more) > MaxSize {
		return 0, errTooLarge
	}
	return b.data.Write(more)
}
