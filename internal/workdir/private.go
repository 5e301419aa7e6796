package workdir

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// exampleWords mark a file of variables that is written to be shared, as .env.example is.
var exampleWords = []string{"example", "examples", "sample", "template", "tmpl", "dist"}

// Options say what a directory's package leaves out, besides what its ignore files list.
type Options struct {
	Excludes []string
	// Secret files are left out, and listed in Package.LeftOut.
	Secret []string
	// Unneeded files and directories are left out in silence.
	Unneeded []string
	// CheckLink, if it is set, may refuse a symbolic link that would be followed.
	CheckLink func(path string) error
}

// isEnvFile reports whether a file is named as those that hold secret variables: .env, .env.* or *.env.
func isEnvFile(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	isExample := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(exampleWords, word) })
	isNamedSo := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.")
	return isNamedSo && !isExample
}

// readEnvFileRules takes the lines of a .rayignore that speak of such files. A wider one, such as !src/, asks for none.
func readEnvFileRules(location string, parts []string) []gitignore.Pattern {
	text, _ := os.ReadFile(filepath.Join(location, ".rayignore"))
	lines := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
		return !strings.Contains(strings.ToLower(path.Base(line)), ".env")
	})
	return parsePatterns(lines, parts)
}

func (d directory) asksFor(parts []string) bool {
	const isDirectory = false
	return slices.ContainsFunc(d.envFileRules, func(rule gitignore.Pattern) bool {
		return rule.Match(parts, isDirectory) == gitignore.Include
	})
}

// sift takes from a directory's files those that the options or their names keep out, and names the secret ones.
func (o Options) sift(files []file) (kept []file, secret []string) {
	secretFiles := statAll(o.Secret)
	for _, f := range files {
		isSame := func(other fs.FileInfo) bool { return os.SameFile(f.info, other) }
		isUnasked := f.info.Mode().IsRegular() && isEnvFile(path.Base(f.name)) && !f.askedFor
		if isUnasked || slices.ContainsFunc(secretFiles, isSame) {
			secret = append(secret, f.name)
		} else {
			kept = append(kept, f)
		}
	}
	return kept, secret
}

func statAll(paths []string) []fs.FileInfo {
	var found []fs.FileInfo
	for _, name := range paths {
		if info, err := os.Stat(name); err == nil {
			found = append(found, info)
		}
	}
	return found
}

func (d directory) checkIfLink(location string, entry fs.DirEntry) error {
	if d.checkLink == nil || entry.Type()&fs.ModeSymlink == 0 {
		return nil
	}
	link := filepath.Join(location, entry.Name())
	if err := d.checkLink(link); err != nil {
		return fmt.Errorf("the link %s %w", link, err)
	}
	return nil
}
