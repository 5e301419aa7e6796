package historypull

import (
	"maps"
	"slices"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/mask"
)

// The values that one attempt remembers are bounded, in number and in bytes.
const (
	maxSecrets     = 20_000
	maxSecretBytes = 2 << 20
)

// secrets has every value that was ever named, since a log can outlast the job or the Secret that had it.
type secrets struct {
	known map[mask.Variable]struct{}
	bytes int
	// overflowed tells that a value was dropped, so that no further log is safe to store.
	overflowed bool
	// stream is nil if it lacks a value.
	stream *mask.Stream
}

func (s *secrets) addAll(variables []mask.Variable) {
	for _, variable := range variables {
		s.add(variable.Name, variable.Value)
	}
}

func (s *secrets) add(name, value string) {
	variable := mask.Variable{Name: name, Value: value}
	_, isKnown := s.known[variable]
	if isKnown || value == "" || name == rayv1.EnvOutputDir {
		return
	}
	size := len(name) + len(value)
	if len(s.known) == maxSecrets || s.bytes+size > maxSecretBytes {
		s.overflowed = true
		return
	}

	if s.known == nil {
		s.known = map[mask.Variable]struct{}{}
	}
	s.known[variable] = struct{}{}
	s.bytes += size
	s.stream = nil
}

func (s *secrets) mask() *mask.Stream {
	if s.stream == nil {
		s.stream = mask.NewStream(slices.Collect(maps.Keys(s.known)))
	}
	return s.stream
}
