package mask

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHide(t *testing.T) {
	m := New(map[string]string{
		"TOKEN":  "hunter2-abcdef",
		"LONGER": "hunter2-abcdef-and-more",
		"QUOTED": `a"b'c\d`,
		"UMLAUT": "pässwört",
		"PEM":    "first line\nsecond line",
		"DOLLAR": "before${UNSET}behind",
		"DEBUG":  "1",
		"EMPTY":  "",
	})
	for text, want := range map[string]string{
		"":                                     "",
		"expanded: beforebehind":               "expanded: ******",
		"epoch 1 of 10":                        "epoch 1 of 10",
		"a hunter2-abcdef b":                   "a *** b",
		"a hunter2-abcdef-and-more b":          "a *** b",
		`{"QUOTED": "a\"b'c\\d"}`:              `{"QUOTED": "***"}`,
		`{'QUOTED': 'a"b\'c\\d'}`:              `{'QUOTED': '***'}`,
		`{"UMLAUT": "p\u00e4ssw\u00f6rt"}`:     `{"UMLAUT": "***"}`,
		`twice: "first line\\nsecond line"`:    `twice: "***\\n***"`,
		"(pid=1) second line\n":                "(pid=1) ***\n",
		`{"DEBUG": "1"} {'DEBUG': '1'} EMPTY=`: `{"DEBUG": "***"} {'DEBUG': '***'} EMPTY=`,
		"DEBUG=1\n":                            "DEBUG=***\n",
		"cut at the end: hunter2-a":            "cut at the end: ***",
		"r2-abcdef was cut at the start":       "*** was cut at the start",
	} {
		assert.Equal(t, want, m.Hide(text))
	}
}

func TestNothingOfALongValueIsLeftWhereverItIsCut(t *testing.T) {
	value := ""
	for range 12 {
		value += rand.Text()
	}
	m := New(map[string]string{"KEY": value})

	for at := range len(value) {
		for _, text := range []string{"key: " + value[:at], value[at:] + " ends"} {
			left := strings.NewReplacer("key: ", "", " ends", "", hidden, "").Replace(m.Hide(text))
			assert.Less(t, len(left), shortest, "cut at %d", at)
		}
	}
}
