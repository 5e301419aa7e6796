package clip

import "unicode/utf8"

// StoredSize is the most bytes that a text takes in JSON, where one character can take six.
func StoredSize(text string) int {
	size := 0
	for _, character := range text {
		size += storedSize(character)
	}
	return size
}

// Stored is the longest start of a text whose StoredSize is within a limit.
func Stored(text string, limit int) string {
	for i, character := range text {
		limit -= storedSize(character)
		if limit < 0 {
			return text[:i]
		}
	}
	return text
}

func storedSize(character rune) int {
	const escaped = len(`\u003c`)
	switch character {
	case '"', '\\', '\n', '\r', '\t':
		return 2
	case '<', '>', '&', '\u2028', '\u2029', utf8.RuneError:
		return escaped
	}
	if character < ' ' {
		return escaped
	}
	return utf8.RuneLen(character)
}
