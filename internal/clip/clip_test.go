package clip

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345...",
		"ééééé":     "éé...",
	} {
		assert.Equal(t, want, Text(text, 8))
	}
}
