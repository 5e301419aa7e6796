package userenv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDotenvKeepsEachValueAsItIs(t *testing.T) {
	for line, want := range map[string]string{
		"A=plain":                "plain",
		"export A = spaced \r\n": "spaced",
		"# a\rA=b # remark\r":    "b",
		"A= # fill in":           "",
		"A=#fff":                 "#fff",
		"A=":                     "",
		"A=pa$$word$HOME${A}":    "pa$$word$HOME${A}",
		`A="say \"$1\""`:         `say "$1"`,
		`A='a\nb#c'`:             `a\nb#c`,
		"A=\"one\r\ntwo\\n\"":    "one\ntwo\n",
		"A=first\nA=x=y":         "x=y",
	} {
		variables, err := parseDotenv(line)
		require.NoError(t, err, line)
		assert.Equal(t, map[string]string{"A": want}, variables, line)
	}
}

func TestDotenvErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\n\nsesame!=2":     "line 3 is not NAME=VALUE",
		"A=1\nopen sesame=2":   "line 2 is not NAME=VALUE",
		"A=\"sesame\nB=2":      "never closed",
		"A=1\nsesame":          "a line has no '='",
		"1sesame=1":            "name is not valid",
		"=sesame":              "name is not valid",
		"A=sesame\xff":         "save it as UTF-8",
		"A\x00=\x00sesame\x00": "save it as UTF-8",
	} {
		_, err := parseDotenv(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "sesame")
	}
}
