package jsonstream

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCanonicalIsWhatTheStandardLibraryWrites(t *testing.T) {
	for _, text := range []string{
		`null`, `{}`, `[]`, `""`, `9007199254740993`,
		`{"z": 1.0, "<": {"b": [{"y": true, "x": null}, 1e3], "a": "\u00e9\/\b\f\ud83d\ude00\ud83d"}, "é": "", "A": 0}`,
		`["` + strings.Repeat("é\u2028😀<\\n", 5000) + `"]`,
	} {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var tree any
		require.NoError(t, decoder.Decode(&tree))
		want, err := json.Marshal(tree)
		require.NoError(t, err)

		grown := 0
		got, err := readerOf(text).Canonical(func(bytes int) error {
			grown += bytes
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got))
		assert.Len(t, got, grown)
	}
}
