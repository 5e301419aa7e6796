package clip

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnds(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "",
		"abcde":                                  "abcde",
		"abcdef":                                 "ab[...]def",
		"ab" + strings.Repeat("-", 1000) + "xyz": "ab[...]xyz",
		"aéééé":                                  "a[...]é",
	} {
		ends := Ends{Start: 2, End: 3}
		for _, b := range []byte(text) {
			_, _ = ends.Write([]byte{b})
		}
		assert.Equal(t, want, ends.String())
	}
}

func TestStoredSizeIsThatOfJSON(t *testing.T) {
	const text = "a<\"\n\x01é\u2028😀"
	encoded, err := json.Marshal(text)
	require.NoError(t, err)
	assert.Equal(t, len(encoded)-len(`""`), StoredSize(text))
	assert.Equal(t, "a<", Stored(text, 8))
}
