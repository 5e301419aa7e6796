package historyserver

import (
	"context"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/historyapi"
)

func find(t *testing.T, content, text string, writeSize int) []historyapi.Match {
	lines := newFinder(t.Context(), text, maxMatches)
	for data := range slices.Chunk([]byte(content), writeSize) {
		_, err := lines.Write(data)
		require.NoError(t, err)
		require.Less(t, len(lines.held), maxHeld)
	}
	return lines.finish().Items
}

func TestASearchIgnoresCaseAndWhereWritesEnd(t *testing.T) {
	const content = "Größe: a.*\n\n\xff\xfe GRÖßE größe\nnothing\nİ größe"
	want := []historyapi.Match{
		{Line: 1, Offset: 0, Text: "Größe: a.*"},
		{Line: 3, Offset: 14, Text: "\xff\xfe GRÖßE größe"},
		{Line: 5, Offset: 41, Text: "İ größe"},
	}
	for writeSize := 1; writeSize <= len(content); writeSize++ {
		assert.Equal(t, want, find(t, content, "grÖße", writeSize))
	}
	assert.Equal(t, want[:1], find(t, content, ".*", 8))
}

func TestALongLineIsSearchedInPartsAndMatchesOnce(t *testing.T) {
	for _, before := range []int{0, maxHeld/2 - 600, maxHeld/2 - 2, maxHeld / 2, 3 * maxHeld} {
		content := strings.Repeat("é", before) + "Needle!" + strings.Repeat("é", 2*maxHeld) + "\nneedle"
		for _, writeSize := range []int{32 << 10, 1001, 1 << 20} {
			matches := find(t, content, "needle", writeSize)
			require.Len(t, matches, 2)

			first := matches[0]
			assert.Contains(t, first.Text, "Needle")
			assert.LessOrEqual(t, len(first.Text), maxExcerpt)
			assert.True(t, utf8.ValidString(first.Text), "%d before, writes of %d", before, writeSize)
			assert.True(t, strings.HasPrefix(content[first.Offset:], first.Text))
			assert.Equal(t, historyapi.Match{Line: 2, Offset: int64(len(content) - 6), Text: "needle"}, matches[1])
		}
	}
}

func TestManyLongMatchesAreCountedButNotAllShown(t *testing.T) {
	lines := newFinder(t.Context(), "a", maxMatches)
	_, err := lines.Write([]byte(strings.Repeat(strings.Repeat("a", 1024)+"\n", 900)))
	require.NoError(t, err)

	matches := lines.finish()
	assert.Len(t, matches.Items, 512)
	assert.Equal(t, 900, matches.Total)
}

func TestASearchEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newFinder(ctx, "a", 1).Write([]byte("a\n"))
	assert.ErrorIs(t, err, context.Canceled)
}
