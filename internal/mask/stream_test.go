package mask

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var longValue = strings.Repeat("0123456789abcdefghij", 20)

func exampleStream() *Stream {
	return NewStream([]Variable{
		{Name: "KEY", Value: "hunter2secret"},
		{Name: "KEY", Value: "hunter2"},
		{Name: "OTHER", Value: "secret-sauce"},
		{Name: "PIN", Value: "1234"},
		{Name: "PEM", Value: "first line\nsecond line"},
		{Name: "LONG", Value: longValue},
	})
}

func TestStreamHidesValues(t *testing.T) {
	stream := exampleStream()
	for text, want := range map[string]string{
		"a hunter2secret b hunter2 c":       "a *** b *** c",
		"hunter2sec":                        "***sec",
		"hunter2secret-sauce!":              "***!",
		`{"PIN": "1234"} PIN=1234 and 1234`: `{"PIN": "***"} PIN=*** and 1234`,
		`"first line\nsecond line"`:         `"***"`,
		"<" + longValue + ">":               "<***>",
		"a secret-s[...]t-sauce b":          "a ***[...]*** b",
		"nothing here":                      "nothing here",
	} {
		assert.Equal(t, want, stream.Text(text))
	}
}

func TestStreamHidesValuesThatStraddleReads(t *testing.T) {
	stream := exampleStream()
	text := []byte(strings.Repeat("<hunter2secret> <"+longValue+"> PIN=1234 hunt\n", 3))
	random := rand.New(rand.NewPCG(1, 2))

	for range 200 {
		var out []byte
		done := 0
		for seen := 0; seen < len(text); {
			seen = min(seen+1+random.IntN(40), len(text))
			start := max(done-Reach, 0)
			to := max(seen-stream.Unfinished(text[start:seen]), done)
			out = stream.Append(out, text[start:seen], done-start, to-start)
			done = to
		}
		require.Equal(t, strings.Repeat("<> <> PIN= hunt\n", 3), strings.ReplaceAll(string(out), hidden, ""))
	}
}

func TestStreamHidesAValueThatATextEndsIn(t *testing.T) {
	stream := exampleStream()
	assert.Equal(t, "a ***", string(stream.AppendRest(nil, []byte("a secret-sa"), 0)))
	assert.Equal(t, "a sec", string(stream.AppendRest(nil, []byte("a sec"), 0)))
}

func BenchmarkStream(b *testing.B) {
	var variables []Variable
	for range 1000 {
		variables = append(variables, Variable{Name: "KEY", Value: fmt.Sprintf("%x-token", rand.Uint64())})
	}
	stream := NewStream(variables)
	text := []byte(strings.Repeat("(train pid=4242) epoch 17, step 12345: loss 0.0421, id 9f3ab2\n", 1<<14))
	out := make([]byte, 0, len(text))

	b.SetBytes(int64(len(text)))
	for b.Loop() {
		stream.Append(out, text, 0, len(text))
	}
}
