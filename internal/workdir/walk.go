package workdir

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const byteOrderMark = "\ufeff"

// file is a regular file or an empty directory. Its name is relative to the root, with slashes.
type file struct {
	name string
	info fs.FileInfo
	// askedFor is set if a .rayignore includes the file by a line such as !.env.
	askedFor bool
}

// directory is one level of a walk.
type directory struct {
	root string
	// parts is the path from the root.
	parts []string
	// lineage has the root, and each directory down to this one.
	lineage []fs.FileInfo
	ignores []gitignore.Matcher
	// envFileRules are the lines about .env files in each .rayignore down to here.
	envFileRules []gitignore.Pattern
	checkLink    func(path string) error
	unneeded     []fs.FileInfo
}

// listFiles lists files and empty directories. It follows links as Ray does, but not back into a parent.
func listFiles(root string, info fs.FileInfo, options Options) ([]file, error) {
	return walk(directory{
		root:      root,
		lineage:   []fs.FileInfo{info},
		ignores:   []gitignore.Matcher{matcher(options.Excludes, nil)},
		checkLink: options.CheckLink,
		unneeded:  statAll(options.Unneeded),
	})
}

func walk(dir directory) ([]file, error) {
	location := filepath.Join(dir.root, filepath.Join(dir.parts...))
	dir.ignores = slices.Concat(dir.ignores, readIgnoreFiles(location, dir.parts))
	dir.envFileRules = slices.Concat(dir.envFileRules, readEnvFileRules(location, dir.parts))

	entries, err := os.ReadDir(location)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 && len(dir.parts) > 0 {
		return []file{{name: path.Join(dir.parts...), info: dir.lineage[len(dir.lineage)-1]}}, nil
	}

	var files []file
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(location, entry.Name()))
		if err != nil {
			continue // the entry is a broken link
		}
		parts := append(slices.Clip(dir.parts), entry.Name())
		if dir.leavesOut(parts, info) {
			continue
		}
		if err := dir.checkIfLink(location, entry); err != nil {
			return nil, err
		}

		switch {
		case info.Mode().IsRegular():
			files = append(files, file{name: path.Join(parts...), info: info, askedFor: dir.asksFor(parts)})
		case info.IsDir() && !dir.isWithin(info):
			below, err := walk(directory{
				root:         dir.root,
				parts:        parts,
				lineage:      append(slices.Clip(dir.lineage), info),
				ignores:      dir.ignores,
				envFileRules: dir.envFileRules,
				checkLink:    dir.checkLink,
				unneeded:     dir.unneeded,
			})
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		}
	}
	return files, nil
}

func (d directory) leavesOut(parts []string, info fs.FileInfo) bool {
	if slices.ContainsFunc(d.unneeded, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return true
	}
	return slices.ContainsFunc(d.ignores, func(ignore gitignore.Matcher) bool { return ignore.Match(parts, info.IsDir()) })
}

// isWithin reports whether other is this directory or one above it.
func (d directory) isWithin(other fs.FileInfo) bool {
	return slices.ContainsFunc(d.lineage, func(info fs.FileInfo) bool { return os.SameFile(info, other) })
}

func readIgnoreFiles(location string, parts []string) []gitignore.Matcher {
	names := []string{".gitignore", ".rayignore"}
	if os.Getenv("RAY_RUNTIME_ENV_IGNORE_GITIGNORE") == "1" {
		names = []string{".rayignore"}
	}

	var matchers []gitignore.Matcher
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(location, name)); err == nil {
			matchers = append(matchers, matcher(strings.Split(string(text), "\n"), parts))
		}
	}
	return matchers
}

// matcher takes the lines of an ignore file, whose patterns are relative to the directory at parts.
func matcher(lines, parts []string) gitignore.Matcher {
	return gitignore.NewMatcher(parsePatterns(lines, parts))
}

func parsePatterns(lines, parts []string) []gitignore.Pattern {
	var patterns []gitignore.Pattern
	for _, line := range lines {
		line = strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark))
		if line != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, parts))
		}
	}
	return patterns
}
