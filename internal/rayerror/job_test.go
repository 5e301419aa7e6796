package rayerror

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fake"
)

const traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    main()\n"

func TestSummaryOfRecordedJobs(t *testing.T) {
	recorded := fake.Replay(0)
	for submission, want := range map[string]string{
		"ok":       "",
		"bad":      "ValueError: bad shape 0",
		"monitor2": "OutOfMemoryError: Task was killed due to the node running low on memory.",
		"env":      "RuntimeEnvSetupError: ERROR: Could not find a version that satisfies the requirement no-such-package-x (from versions: none)",
	} {
		message := recorded.Find("jobs", "submission_id", submission)["message"].(string)
		assert.Equal(t, want, Job{Message: message, Log: recorded.Logs[submission]}.Summary())
	}
}

func TestSummaryIsTheErrorThatEndedTheDriver(t *testing.T) {
	for log, want := range map[string]string{
		traceback + "KeyboardInterrupt\n":                                         "KeyboardInterrupt",
		traceback + "\x1b[31mmy.Err: two\x1b[0m\r\nlines\r\n":                     "my.Err: two",
		traceback + "(train pid=7) epoch 1\nKeyError: 'a'\n(raylet) gone\n":       "KeyError: 'a'",
		traceback + "KeyError: 1\n\nDuring handling:\n\n" + traceback + "OSError": "OSError",
		"  File \"a.py\", line 1\n    f(\n     ^\nSyntaxError: never closed\n":    "SyntaxError: never closed",
		traceback + "OSError: handled\n" + strings.Repeat("epoch\n", 100):         "",
		"Warning: this is no traceback\n":                                         "",
		traceback + "E: " + strings.Repeat("x", 5000):                             "E: " + strings.Repeat("x", 194) + "...",
	} {
		assert.Equal(t, want, Job{Log: log}.Summary(), log)
	}
	assert.Empty(t, Job{Log: traceback + "OSError: handled\n", ExitCode: new(int32(137))}.Summary())
}

func TestEnvVarsAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		`merge {'env_vars': {'A': 'x}y', 'B': "it's"}, 'pip': []} with`: `merge {'env_vars': [hidden], 'pip': []} with`,
		`{"env_vars": {"A": "x\"}y"}}`:                                  `{"env_vars": [hidden]}`,
		"{'env_vars': {'A': 'cut sho\nnext":                             "{'env_vars': [hidden]\nnext",
	} {
		assert.Equal(t, want, WithoutEnvVars(text))
	}
	assert.Equal(t, []string{"ERROR: no https://[hidden]@index/x"}, InSetup("ERROR: no https://me:secret@index/x"))
}
