// Package mask takes the values of secret environment variables out of text.
package mask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	hidden = "***"
	// shortest is the length from which a value is hidden wherever it stands. Hiding every "1" or "true" would spoil a
	// log, so a shorter value is hidden only after its name.
	shortest = 6
	// pieceLength bounds the work for each byte of a text, however long the values are.
	pieceLength = 64
)

// Mask hides the values that it was made from.
type Mask struct {
	pieces   []string
	replacer *strings.Replacer
}

// New makes a mask for variables, which are by name.
func New(variables map[string]string) *Mask {
	m := &Mask{}
	var pairs []string
	for name, value := range variables {
		pairs = append(pairs, afterName(name, value)...)
		for _, spelling := range spellings(value) {
			m.pieces = append(m.pieces, cut(spelling)...)
		}
	}

	// A Replacer takes the first match, and one value may be the start of another.
	slices.SortFunc(m.pieces, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m.pieces = slices.Compact(m.pieces)
	for _, piece := range m.pieces {
		pairs = append(pairs, piece, hidden)
	}
	m.replacer = strings.NewReplacer(pairs...)
	return m
}

// afterName gives the replacements that hide a short value in JSON, in a Python dict and in the output of env.
func afterName(name, value string) []string {
	if value == "" || len(value) >= shortest {
		return nil
	}
	var pairs []string
	for _, format := range []string{`"%s": "%s"`, `"%s":"%s"`, `'%s': '%s'`, `%s=%s`} {
		for _, spelling := range []string{value, escapeForJSON.Replace(value), escapeForPython.Replace(value)} {
			pairs = append(pairs, fmt.Sprintf(format, name, spelling), fmt.Sprintf(format, name, hidden))
		}
	}
	return pairs
}

var (
	escapeForJSON   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)
	escapeForPython = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\t", `\t`)
)

// spellings are the forms in which a value is quoted. The runs that nothing changes cover all other forms, as after
// more escaping, or after Ray has expanded a ${NAME} in the value.
func spellings(value string) []string {
	if len(value) < shortest {
		return nil
	}
	mayChange := func(r rune) bool { return r < ' ' || r > unicode.MaxASCII || strings.ContainsRune(`\"'${}`, r) }
	runs := strings.FieldsFunc(value, mayChange)
	runs = slices.DeleteFunc(runs, func(run string) bool { return len(strings.TrimSpace(run)) < shortest })
	return append(runs, value, escapeForJSON.Replace(value), escapeForPython.Replace(value), asciiJSON(value))
}

// asciiJSON spells a value as Python's json module does.
func asciiJSON(value string) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(escapeForJSON.Replace(value))) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&text, `\u%04x`, unit)
		} else {
			text.WriteRune(rune(unit))
		}
	}
	return text.String()
}

// cut leaves no piece so short that it would hide ordinary words.
func cut(text string) []string {
	var pieces []string
	for len(text) >= 2*pieceLength {
		pieces = append(pieces, text[:pieceLength])
		text = text[pieceLength:]
	}
	return append(pieces, text)
}

// Hide also finds a value of which only a part is left, where a long text was cut at its start or its end.
func (m *Mask) Hide(text string) string {
	text = m.replacer.Replace(text)

	atStart := 0
	atEnd := 0
	for _, piece := range m.pieces {
		atStart = max(atStart, overlap(piece, text))
		atEnd = max(atEnd, overlap(text, piece))
	}
	if atStart+atEnd > len(text) {
		return hidden
	}
	if atEnd > 0 {
		text = text[:len(text)-atEnd] + hidden
	}
	if atStart > 0 {
		text = hidden + text[atStart:]
	}
	return strings.ToValidUTF8(text, "")
}

// overlap is the length of the longest end of one text that starts the other, or 0 if that is too short to tell.
func overlap(before, after string) int {
	for length := min(len(before), len(after)); length >= shortest; length-- {
		if strings.HasSuffix(before, after[:length]) {
			return length
		}
	}
	return 0
}
