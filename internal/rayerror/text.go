// Package rayerror finds the error in what Ray prints: in a driver's log, a pod's log, or a message of the state API.
// The patterns follow Ray 2.54. Where none matches, callers fall back on the last lines.
package rayerror

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in for the values of environment variables.
const Hidden = "[hidden]"

var (
	// controls matches escape sequences and control characters, other than tabs and line breaks.
	controls = regexp.MustCompile("\x1b\\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b-\x1f\x7f\u0080-\u009f]")
	// envVars matches that member of a runtime environment, as JSON or as Python prints it, even if it is cut short.
	envVars = regexp.MustCompile(`(?m)(env_vars['"]: ?)\{(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^}\n])*(?:\}|$)`)
)

// Plain removes whatever could repaint a terminal.
func Plain(text string) string {
	// Invalid bytes go first: two of them could join into a control character once what is between them is removed.
	return controls.ReplaceAllString(strings.ToValidUTF8(text, "\ufffd"), "")
}

// WithoutEnvVars hides the env_vars of any runtime environment that a text quotes. Ray quotes whole ones, as when a
// job's conflicts with that of ray.init().
func WithoutEnvVars(text string) string {
	return envVars.ReplaceAllString(text, "${1}"+Hidden)
}

// Lines splits a text into lines that are fit to show, and leaves out the blank ones.
func Lines(text string) []string {
	lines := strings.Split(WithoutEnvVars(Plain(text)), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
}

// lastIndex is that of the last line that matches, or -1.
func lastIndex(lines []string, pattern *regexp.Regexp) int {
	for i, line := range slices.Backward(lines) {
		if pattern.MatchString(line) {
			return i
		}
	}
	return -1
}
