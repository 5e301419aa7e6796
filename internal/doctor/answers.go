package doctor

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	answerLifetime = 30 * time.Second
	answersKept    = 16
)

// Answers spares heads the questions of a caller that examines again and again, as an open page of the console does.
type Answers struct{ kept *cache.LRUExpireCache }

// NewAnswers makes one for several Doctors to share. Their Reach must refuse a caller who may not ask the head.
func NewAnswers() *Answers { return &Answers{kept: cache.NewLRUExpireCache(answersKept)} }

type answer struct {
	failures ray.Failures
	err      error
}

// recall asks unless there is a recent answer to the question. A nil Answers always asks.
func (a *Answers) recall(question string, ask func() (ray.Failures, error)) (ray.Failures, error) {
	if a == nil {
		return ask()
	}
	if kept, found := a.kept.Get(question); found {
		return kept.(answer).failures, kept.(answer).err
	}

	// A head that is too slow to answer needs the rest most of all, so errors are kept too.
	failures, err := ask()
	if !errors.Is(err, context.Canceled) {
		a.kept.Add(question, answer{failures: failures, err: err}, answerLifetime)
	}
	return failures, err
}
