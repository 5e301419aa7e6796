package plugin

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/cli-runtime/pkg/printers"
)

// colourCode is left out and not spelt out, since Ray puts several in each line that a worker prints.
var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// harmless keeps text's lines and tabs, and spells out all else that a terminal would obey.
func harmless(text string) string {
	var safe strings.Builder
	for _, r := range colourCode.ReplaceAllString(streamLineEnds.Replace(text), "") {
		switch {
		case r == '\n' || r == '\t' || !commandsTerminal(r):
			safe.WriteRune(r)
		case r <= unicode.MaxLatin1:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

func commandsTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// oneLine is harmless for text that must not pass for further lines or columns.
func oneLine(text string, limit int) string { return printable(harmless(text), limit) }

// harmlessWriter is safe wherever a write ends, since half a character is printed as U+FFFD.
type harmlessWriter struct{ out io.Writer }

func (w harmlessWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.out, harmless(string(text)))
	return len(text), err
}

// drawHarmlessly makes all that draw prints harmless.
func (a *app) drawHarmlessly(draw func()) {
	out := a.Out
	defer func() { a.Out = out }()
	a.Out = harmlessWriter{out}
	draw()
}

// guardTerminal leaves what goes to a file or a pipe as it is.
func guardTerminal(out io.Writer) io.Writer {
	if printers.IsTerminal(out) {
		return harmlessWriter{out}
	}
	return out
}

// escapeControls escapes what the encoders of JSON and YAML leave as it is, and a terminal would obey or a parser refuse.
func escapeControls(text []byte) []byte {
	var escaped []byte
	for _, r := range string(text) {
		isNoCharacter := r == 0xfffe || r == 0xffff
		isControl := r != '\n' && r != '\t' && commandsTerminal(r)
		if isNoCharacter || isControl {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
