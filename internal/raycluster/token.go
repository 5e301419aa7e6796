package raycluster

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
)

// tokenPlan is what to do to the generated token's Secret. The token itself is never changed.
type tokenPlan struct {
	wanted *corev1.Secret
	create bool
	// unlabelled is an adopted Secret. The wanted labels bring it into the cache.
	unlabelled *corev1.Secret
	// replaced says that the running head has another token than the Secret, once that exists.
	replaced *cause.Cause
}

func tokenFailure(secret *corev1.Secret, err error) childFailure {
	return childFailure{
		task:   childTask(apply.Create, secret),
		err:    fmt.Errorf("the token's Secret %s: %w", secret.Name, err),
		blocks: true,
	}
}

func (p childPlanner) planToken() {
	for _, child := range p.wantedWith(children.Token) {
		wanted := child.Object.(*corev1.Secret)
		plan, err := p.decideToken(wanted)
		if err != nil {
			p.failures = append(p.failures, tokenFailure(wanted, err))
		}
		p.token = plan
	}
}

// decideToken gives nil if there is nothing to do.
func (s *snapshot) decideToken(wanted *corev1.Secret) (*tokenPlan, error) {
	stored := s.secrets[wanted.Name]
	if stored.err != nil {
		return nil, stored.err
	}
	secret := stored.Secret
	if secret == nil {
		return &tokenPlan{wanted: wanted, create: true, replaced: s.tokenReplaced(wanted.Name, s.now)}, nil
	}

	ofAnotherCluster := !s.owns(secret) && !children.Ownerless(secret) && secret.Labels[rayv1.LabelCluster] != ""
	switch {
	case ofAnotherCluster:
		return nil, apply.ErrForeign
	case len(secret.Data[desired.TokenKey]) == 0:
		return nil, fmt.Errorf("it has no key %s: add one, or delete the Secret to have a token generated", desired.TokenKey)
	case !s.owns(secret):
		return nil, nil // the user has made it, and it is used as it is
	}

	plan := &tokenPlan{wanted: wanted, replaced: s.tokenReplaced(secret.Name, secret.CreationTimestamp.Time)}
	if secret.Labels[rayv1.LabelCreatedBy] != rayv1.CreatedBy {
		plan.unlabelled = secret
	}
	return plan, nil
}

// tokenReplaced is nil unless the Secret is younger than the running head.
func (s *snapshot) tokenReplaced(name string, created time.Time) *cause.Cause {
	head := s.head()
	if head == nil || !head.CreationTimestamp.Time.Before(created) {
		return nil
	}
	return cause.Newf(reasons.TokenReplaced,
		"Secret %s was deleted and has a new token, which the running head does not accept: %s", name, restartCure)
}
