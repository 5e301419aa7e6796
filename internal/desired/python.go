package desired

import "regexp"

// rayPython is the shell's word for the Python that has Ray. The `ray` program names it in its first lines, or lies
// beside it. PATH comes last, since `uv tool install` puts no Python there, or leaves one that lacks Ray.
const rayPython = `"$(ray=$(readlink -f "$(command -v ray)"); ` +
	`for python in $(head -n 2 "$ray" 2>/dev/null | grep -o '/[^ "]*/python[0-9.]*') "${ray%/*}/python" python python3; ` +
	`do command -v "$python" >/dev/null && break; done; echo "$python")"`

// runScript is the shell command that runs its first argument with Ray's Python.
const runScript = rayPython + ` -c "$1"`

var commentLine = regexp.MustCompile(`(?m)^\s*(#.*)?\n`)

// withoutComments shortens a script, since every pod carries a copy.
func withoutComments(script string) string { return commentLine.ReplaceAllString(script, "") }
