package ray

import (
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/rayerror"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// shortestSecret spares values such as "1" and "true", which stand in any text.
	shortestSecret = 6
	maxEnvValues   = 256
	maxEnvValue    = 1 << 10
	// maxSerializedEnv bounds what is read of a runtime environment.
	maxSerializedEnv = 64 << 10
)

// envValues are the values of a runtime environment's env_vars. An installer's error can quote them, because pip
// fills them into requirements. They are read only to be hidden.
type envValues []string

// valuesIn reads them from a runtime environment's JSON.
func valuesIn(serialized string) envValues {
	var values envValues
	r := jsonstream.NewReader(strings.NewReader(serialized), maxAnswer)
	readValue := func(name string) error {
		var value string
		err := r.Text(&value, maxEnvValue, 0)()
		if len(value) >= shortestSecret && len(values) < maxEnvValues && !rayspec.IsAttemptVariable(name) {
			values = append(values, strings.TrimSuffix(value, clip.Gap))
		}
		return err
	}
	// JSON that was cut short still gives its first values.
	_ = r.Fields(jsonstream.Fields{"env_vars": func() error { return r.Members(readValue) }})
	return values
}

func (v envValues) hideIn(text string) string {
	// A value that is part of another must not spoil that one's match.
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(v), longestFirst) {
		pairs = append(pairs, value, rayerror.Hidden)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// jobEnv is the runtime environment in a job's record. It is kept as text, so that nothing in it can spoil the record.
type jobEnv struct{ serialized clip.Ends }

func (e *jobEnv) readFrom(a *answer) func() error {
	e.serialized.Start = maxSerializedEnv
	return func() error { return a.Copy(&e.serialized) }
}

// hideIn takes the job's message, and leaves alone what the job itself has printed.
func (e *jobEnv) hideIn(message string) string {
	verdict, details, hasDetails := strings.Cut(message, "\n")
	if hasDetails && rayerror.IsSetupFailure(verdict) {
		message = verdict + "\n" + valuesIn(e.serialized.String()).hideIn(details)
	}
	return rayerror.WithoutEnvVars(message)
}
