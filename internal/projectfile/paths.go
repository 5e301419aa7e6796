package projectfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	errOutside = errors.New("leads out of the project, or into .git, which a project file may not do")
	errWhole   = errors.New("is the whole project, whose .git and own files a job could then replace")
	isURI      = regexp.MustCompile(`^[a-z][a-z0-9]+://`)
)

// Dir is the project's directory.
func (f *File) Dir() string { return filepath.Dir(f.Path) }

// Locate turns a path that is relative to the file into one that can be opened, and refuses one outside the project.
func (f *File) Locate(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return "", errOutside
	}
	located := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		located = filepath.Join(f.Dir(), path)
	}
	if located == "-" {
		located = "./-" // a file, and not standard input
	}
	return located, f.CheckInside(located)
}

// CheckInside refuses a path that is outside the project once its links are followed.
func (f *File) CheckInside(path string) error {
	_, err := f.relative(path)
	return err
}

// checkPathOf is CheckInside for the path of one flag.
func (f *File) checkPathOf(flag, path string) error {
	relative, err := f.relative(path)
	if relative == "." && slices.Contains(f.rules.Written, flag) {
		return errWhole
	}
	return err
}

func (f *File) relative(path string) (string, error) {
	relative, err := filepath.Rel(realPath(f.Dir()), realPath(path))
	if err != nil || !filepath.IsLocal(relative) {
		return "", errOutside
	}
	relative = filepath.ToSlash(relative)
	if slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git") {
		return "", errOutside
	}
	return relative, nil
}

// realPath is absolute, and follows the links in as much of a path as exists. It is empty for a broken link.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		current, _ := os.Getwd()
		current, _ = filepath.EvalSymlinks(current)
		path = filepath.Join(current, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
		return ""
	}

	parent := realPath(filepath.Dir(path))
	if parent == "" {
		return ""
	}
	return filepath.Join(parent, filepath.Base(path))
}

// isLocal tells a path from a URI, and from the empty text that turns a flag off. A flag that takes no URI would open
// one as a path, so a URI must not be able to climb.
func isLocal(value string) bool {
	isRemote := isURI.MatchString(value) && !strings.Contains(value, "..")
	return value != "" && !isRemote
}
