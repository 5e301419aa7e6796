package raypoll

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/ray"
)

// How long code that cannot be used is left alone. Damage shows only once the whole package has been read.
const (
	missingCodeRetry = 5 * time.Second
	damagedCodeRetry = time.Minute
)

// codeSupply keeps the code of a cluster's Serve configs on its head.
//
// Serve pins no package. Ray deletes one when its last replica has gone, as in scaling to zero, and the next replica
// then cannot start. So the code is provided again and again, for as long as its config is in force.
type codeSupply struct {
	code      Code
	head      ray.Client
	namespace string
	// outcomes are those of the last tries, by config.
	outcomes map[string]supplyOutcome
}

type supplyOutcome struct {
	err     error
	nextTry time.Time
}

// due reports whether there is something to do, or to report, for a config that Serve runs.
func (s *codeSupply) due(config string) bool {
	last := s.outcomes[config]
	return last.err != nil || !time.Now().Before(last.nextTry)
}

// provide asks the head even if that was done lately, since the head may have lost everything.
func (s *codeSupply) provide(ctx context.Context, config string) error {
	if last := s.outcomes[config]; last.err != nil && time.Now().Before(last.nextTry) {
		return last.err
	}

	err := s.code.Provide(ctx, s.head, s.namespace, config)
	s.outcomes[config] = supplyOutcome{err: err, nextTry: time.Now().Add(pauseAfter(err))}
	return err
}

func pauseAfter(err error) time.Duration {
	switch {
	case err == nil:
		return repinInterval
	case errors.Is(err, codestore.ErrMissing):
		return missingCodeRetry
	case errors.Is(err, codestore.ErrDamaged):
		return damagedCodeRetry
	default:
		return 0
	}
}

// forget makes every config due. It must be called before the first use.
func (s *codeSupply) forget() { s.outcomes = map[string]supplyOutcome{} }

// failedForLackOfCode reports whether Serve has given up on an application whose stored code the head did not have,
// as happens while no operator runs. Serve tries again only if it is sent the config again.
func failedForLackOfCode(state *ray.ServeState) bool {
	for _, app := range state.Applications {
		messages := []string{app.Message}
		for _, deployment := range app.Deployments {
			messages = append(messages, deployment.Message)
		}
		if app.Status == "DEPLOY_FAILED" && lacksStoredCode(strings.Join(messages, "\n")) {
			return true
		}
	}
	return false
}

func lacksStoredCode(message string) bool {
	_, rest, found := strings.Cut(message, "Failed to download runtime_env file package ")
	uri, _, _ := strings.Cut(rest, " ")
	return found && len(codestore.RefsIn(uri)) > 0
}
