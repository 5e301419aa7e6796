package entrypoint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEscapedSyntax(t *testing.T) {
	for entrypoint, want := range map[string]string{
		`echo one \; echo two`:                    ";",
		`echo one ';' echo two`:                   ";",
		`cd src\; python a.py`:                    ";",
		`python a.py --verbose \; python b.py`:    ";",
		`pip install x \&\& python a.py`:          "&&",
		`pip install x "&&" python a.py`:          "&&",
		`cd src\&\&make`:                          "&&",
		"cd src \\\n  \\&\\& make\n":              "&&",
		`test -f x \|\| python a.py`:              "||",
		`python a.py \| tee log`:                  "|",
		`python a.py \> log`:                      ">",
		`python a.py 2\>\&1`:                      ">",
		`python a.py \>/tmp/log`:                  ">",
		`python -c \'print\(1\)\'`:                "'",
		`python -c "'print(1)'"`:                  "'",
		`python a.py --host \$\(hostname\)`:       "$(…)",
		`python a.py --out '$OUT_DIR/x'`:          "$",
		`find . -exec rm {} \; \; python a.py`:    ";",
		`python a.py \; python b.py && echo done`: ";",
	} {
		assert.Equal(t, want, EscapedSyntax(entrypoint), entrypoint)
	}
}

func TestOrdinaryQuotingIsLeftAlone(t *testing.T) {
	for _, entrypoint := range []string{
		``,
		`python a.py; python b.py && echo done > log 2>&1`,
		`find . -name \*.pyc -exec rm {} \;`,
		`find . \( -name a -o -name b \) -exec cat {} ';' -execdir rm {} \; -print`,
		`sudo find /a -exec echo {} \; && python a.py`,
		`bash -c "cd src && make; echo 'done'"`,
		`bash -lc '$PYTHON'`,
		`python -c "import ray; print(ray.init())"`,
		`python -c 'print("a;b")'`,
		`python a.py --sep ';' data.csv`,
		`python a.py --delimiter=\; data.csv`,
		`python a.py --split '|' --fast`,
		`python a.py --url http://host/?a=1\&b=2 --match 'a|b' --filter '>5'`,
		`python a.py --config '{"a":1}' --name "it's" --empty ''`,
		`python a.py --out \$OUT_DIR "$HOME" ${A:-b}`,
		`cut -d ';' data.csv`,
		`tr ';' ,`,
		`expr 1 \< 2`,
		`awk -F'|' '{print$NF}' data`,
		`pip install 'ray>=2.54' numpy\<2`,
		`echo "unbalanced \; x`,
		strings.Repeat("$(", 8000),
	} {
		assert.Empty(t, EscapedSyntax(entrypoint), "%.100s", entrypoint)
	}
}

func TestSplitsInSubmitter(t *testing.T) {
	for _, entrypoint := range []string{`a && b`, `a; b`, "a\nb", `a | b`, `a > log`, `a &`, "a `b`", `a "$(b)"`} {
		assert.True(t, SplitsInSubmitter(entrypoint), entrypoint)
	}
	for _, entrypoint := range []string{``, "a \\\n b\n", `a \; b`, `bash -c "a && b"`, `a '>' $B`} {
		assert.False(t, SplitsInSubmitter(entrypoint), entrypoint)
	}
}
