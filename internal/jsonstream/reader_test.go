package jsonstream

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readerOf(text string) *Reader {
	return NewReader(iotest.OneByteReader(strings.NewReader(text)), 1<<20)
}

func TestFieldsReadsWhatIsWantedAndGoesOnAfterAMisfit(t *testing.T) {
	var name, long, wrong string
	var number, items int
	r := readerOf(`{"skip": [{"a": "}\""}], "wrong": [1], "name": "\u00e9\n", "long": "abcdefgh",
		"inner": {"number": 7, "none": null}, "list": [1, {}, "x"]}`)
	countItems := func() error {
		return r.Items(func() error {
			items++
			return nil
		})
	}

	require.NoError(t, r.Fields(Fields{
		"name":  &name,
		"wrong": &wrong,
		"long":  r.Text(&long, 1, 2),
		"inner": Fields{"number": &number, "none": &wrong},
		"list":  countItems,
	}))
	assert.Equal(t, []any{"é\n", "a[...]gh", "", 7, 3}, []any{name, long, wrong, number, items})
	assert.ErrorIs(t, r.Misfit(), ErrMisfit)
}

func TestBadTextIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		``:                "unexpected EOF",
		`{"a": [1`:        "unexpected EOF",
		`{"a": "x`:        "unexpected EOF",
		`<html>`:          "not JSON",
		`{"a": [1,]}`:     "not JSON",
		`{"a" 1}`:         "not JSON",
		`{"a": 1 "b": 2}`: "not JSON",
		`{"\x": 1}`:       "not JSON",
		`{"a": "` + strings.Repeat("x", 1<<20) + `"}`:   "longer than 1 MiB",
		`{"a": [` + strings.Repeat("0,", 1<<17) + `0]}`: "more than 65536 values",
		`{"a": ` + strings.Repeat("[", 1000):            "nested more than 200 deep",
		`{"` + strings.Repeat("k", 513) + `": 1}`:       "more than 512 bytes",
	} {
		assert.ErrorContains(t, readerOf(text).Fields(nil), want)
	}
}

func TestExceeds(t *testing.T) {
	assert.False(t, Exceeds(`{"a": [1, "x,y,z"]}`, 4))
	assert.True(t, Exceeds(`{"a": [1, "x,y,z"]}`, 3))
}

func FuzzReaderAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1.5e+3, true, null, {}], "b\"": []}`, `"\ud83d\ude00 \ud83d x \ude00\ud83d\u0041 \/\b\\"`, `"\ud83d"`, ` -0 `,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var copied, compact bytes.Buffer
		err := readerOf(text).Copy(&copied)
		if json.Compact(&compact, []byte(text)) != nil || len(text) > maxDepth || !utf8.ValidString(text) {
			return
		}
		require.NoError(t, err)
		assert.Equal(t, compact.String(), copied.String())

		var want string
		if json.Unmarshal([]byte(text), &want) == nil {
			var got strings.Builder
			require.NoError(t, readerOf(text).WriteText(&got))
			assert.Equal(t, want, got.String())
		}
	})
}
