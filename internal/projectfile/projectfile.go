// Package projectfile reads and writes heliostat.yaml, which holds flags for the plugin's commands. The file may come
// from someone else's repository, so it is trusted with less than the command line is.
package projectfile

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/yamlkeys"
)

// Name is the file that is looked for.
const Name = "heliostat.yaml"

// Rules are what the file cannot tell from the flags themselves.
type Rules struct {
	// Sections has the flags of each section's command.
	Sections map[string]*pflag.FlagSet
	// Refusal says why a flag cannot be in the file. It is empty if it can.
	Refusal func(flag string) string
	// Check refuses one value of a flag.
	Check func(flag, value string) error
	// IsPath tells the flags that name a local file or directory.
	IsPath func(flag *pflag.Flag) bool
	// Written are those of them into which a command writes what a job has made.
	Written []string
	// Exclude reports whether two settings cannot be used together.
	Exclude func(a, b Setting) bool
	// Subject is what one value of a list sets, such as a variable. A list whose values have subjects is merged with a
	// lower one, and any other replaces it.
	Subject func(flag, value string) string
}

// Setting is one flag, with each of its values as it would be typed.
type Setting struct {
	Flag   *pflag.Flag
	Values []string
	// key is where the file has it. It is empty for a flag on the command line.
	key string
}

// File is one project file.
type File struct {
	// Path is as the user would type it.
	Path  string
	rules Rules
	yaml  *yamlkeys.File
	text  string
}

// Find looks in the current directory and its parents. The path is empty if there is no file.
func Find() string {
	current, err := os.Getwd()
	if err != nil {
		return ""
	}
	// The system takes .. from where a link leads, and not from where it is.
	current = realPath(current)

	path := Name
	for dir := current; ; dir = filepath.Dir(dir) {
		if dir != current && isShared(dir) {
			return ""
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		path = filepath.Join("..", path)
	}
}

// isShared reports whether a directory is like /tmp, where anybody could have left a file.
func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSticky != 0
}

// Read parses a file. Its keys are checked when they are used.
func Read(path string, rules Rules) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	text, err := io.ReadAll(io.LimitReader(manifest.Text(file), yamlkeys.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text), rules)
}

// Parse is Read for a file's text. With no text, it gives a file that Save can create.
func Parse(path, text string, rules Rules) (*File, error) {
	parsed, err := yamlkeys.Parse(path, text)
	if err != nil {
		return nil, err
	}
	return &File{Path: path, rules: rules, yaml: parsed, text: text}, nil
}
