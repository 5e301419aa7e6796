package boundedyaml

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextThatWouldExplodeIsRefusedCheaply(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}

	for name, text := range map[string]string{
		"nested aliases":           laughs,
		"aliases of a long string": "a: &a " + strings.Repeat("x", 100<<10) + "\nb: [" + strings.Repeat("*a, ", 900) + "]",
		"an alias of itself":       "a: &a [*a]",
		"tiny values":              "a: [" + strings.Repeat("0,", 700_000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ToJSON(text)
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, ErrTooLarge, name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20), name)
	}
}

func TestLimitsHoldWithoutAliasesToo(t *testing.T) {
	_, err := ToJSON("a: [" + strings.Repeat("0,", MaxValues) + "]")
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = ToJSON("a: " + strings.Repeat("<", MaxBytes/4))
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestOrdinaryAliasesWork(t *testing.T) {
	text, err := ToJSON("a: &env {pip: [x]}\nb: {<<: *env, c: yes}")
	require.NoError(t, err)
	assert.JSONEq(t, `{"a": {"pip": ["x"]}, "b": {"pip": ["x"], "c": true}}`, text)

	long := strings.Repeat("x", 2000)
	for range 2 {
		text, err = ToJSON("a: &a " + long + "\nb: [" + strings.Repeat("*a, ", 300) + "]")
		require.NoError(t, err)
		assert.Equal(t, 301, strings.Count(text, long))
	}
}
