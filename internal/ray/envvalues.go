package ray

import (
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/jsonstream"
	"github.com/heliostat/heliostat/internal/rayerror"
)

const (
	// shortestSecret spares values such as "1" and "true", which stand in any text.
	shortestSecret = 6
	maxEnvValues   = 256
	maxEnvValue    = 1 << 10
	// maxSerializedEnv bounds what is read of a runtime environment that comes as one string.
	maxSerializedEnv = 64 << 10
)

// envValues are the values of a runtime environment's env_vars. An installer's error can quote them, because pip
// fills them into requirements. They are read only to be hidden.
type envValues []string

// fields reads them from a runtime environment.
func (v *envValues) fields(r *jsonstream.Reader) jsonstream.Fields {
	readValue := func(string) error {
		var value string
		err := r.Text(&value, maxEnvValue, 0)()
		if len(value) >= shortestSecret && len(*v) < maxEnvValues {
			*v = append(*v, strings.TrimSuffix(value, clip.Gap))
		}
		return err
	}
	return jsonstream.Fields{"env_vars": func() error { return r.Members(readValue) }}
}

// valuesIn reads them from a runtime environment as the state API gives it.
func valuesIn(serialized string) envValues {
	var values envValues
	r := jsonstream.NewReader(strings.NewReader(serialized), maxAnswer)
	_ = r.Fields(values.fields(r)) // one that was cut short still gives its first values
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

// hideInJobMessage leaves alone what the job itself has printed.
func (v envValues) hideInJobMessage(message string) string {
	verdict, details, _ := strings.Cut(message, "\n")
	if rayerror.IsSetupFailure(verdict) {
		message = verdict + "\n" + v.hideIn(details)
	}
	return rayerror.WithoutEnvVars(message)
}
