package jsonstream

import (
	"io"
	"strings"
)

// Exceeds reports whether a JSON text has more than so many values, which tells what decoding it would cost.
// A text that is past a Reader's own limits exceeds any number.
func Exceeds(text string, values int) bool {
	if len(text) <= values {
		return false
	}
	r := NewReader(strings.NewReader(text), len(text)+values*bytesPerValue)
	_, pastLimit := r.Copy(io.Discard).(LimitError) //nolint:errorlint // Copy wraps no error.
	return pastLimit || r.values > values
}
