package plugin

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/heliostat/heliostat/internal/rights"
)

// reviewPatience bounds the reviews, since a command can do without their answers.
const reviewPatience = 5 * time.Second

// need is one right without which a command cannot work.
type need struct {
	verb string
	// otherVerb, if it is set, will do in place of verb.
	otherVerb   string
	group       string
	resource    string
	subresource string
	// name is empty for a whole collection, and for an object whose name is not known yet.
	name string
}

// String is as `kubectl auth can-i` takes it. Only the history's ticket is named, so that nobody asks for all Secrets.
func (n need) String() string {
	resource := strings.TrimSuffix(n.resource+"."+n.group, ".")
	if n == toReadHistory || n == toFindHistory {
		return n.verb + " " + path.Join(resource, n.name)
	}
	return n.verb + " " + path.Join(resource, n.subresource)
}

func (n need) verbs() []string {
	if n.otherVerb == "" {
		return []string{n.verb}
	}
	return []string{n.verb, n.otherVerb}
}

func (n need) request(namespace, verb string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{
		Namespace:   namespace,
		Verb:        verb,
		Group:       n.group,
		Resource:    n.resource,
		Subresource: n.subresource,
		Name:        n.name,
	}
}

func (n need) lacksItsName() bool {
	onCollection := n.subresource == "" && slices.Contains([]string{"create", "list", "watch"}, n.verb)
	return n.name == "" && !onCollection
}

// viewersHave reports whether the Role of a team's viewers is enough.
func (n need) viewersHave() bool {
	if n.resource == "secrets" {
		return n == toReadHistory
	}
	return slices.Contains([]string{"get", "list", "watch"}, n.verb)
}

// require fails with all that the user lacks in a namespace, or with "" in all of them.
func (a *app) require(ctx context.Context, namespace string, needs ...need) error {
	missing := a.missing(ctx, namespace, needs...)
	if len(missing) == 0 {
		return nil
	}

	var names []string
	role := "ray-team-viewer"
	for _, lacking := range missing {
		if !slices.Contains(names, lacking.String()) {
			names = append(names, lacking.String())
		}
		if !lacking.viewersHave() {
			role = "ray-team-user"
		}
	}

	list := strings.Join(names, ", ")
	if namespace == "" {
		return fmt.Errorf("you may not %s in all namespaces: choose one with --namespace, and leave out -A", list)
	}
	const format = "you may not %s in namespace %s: check --namespace, " +
		"or ask for the Role %s of charts/ray-team (see docs/teams.md)"
	return fmt.Errorf(format, list, namespace, role)
}

// missing lists the needs that Kubernetes would refuse. One whose review fails is not among them.
func (a *app) missing(ctx context.Context, namespace string, needs ...need) []need {
	ctx, cancel := context.WithTimeout(ctx, reviewPatience)
	defer cancel()

	refused := make([]bool, len(needs))
	ownRules := sync.OnceValue(func() []authorizationv1.ResourceRule { return a.ownRules(ctx, namespace) })
	var reviews sync.WaitGroup
	for i, wanted := range needs {
		reviews.Go(func() {
			refused[i] = a.refuses(ctx, namespace, wanted)
			if refused[i] && wanted.lacksItsName() {
				refused[i] = !allowedOnSomeName(ownRules(), wanted)
			}
		})
	}
	reviews.Wait()

	var missing []need
	for i, wanted := range needs {
		if refused[i] {
			missing = append(missing, wanted)
		}
	}
	return missing
}

func (a *app) refuses(ctx context.Context, namespace string, wanted need) bool {
	for _, verb := range wanted.verbs() {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = new(wanted.request(namespace, verb))
		err := a.client.Create(ctx, review)

		undecided := review.Status.EvaluationError != "" && !review.Status.Denied
		if err != nil || undecided || review.Status.Allowed {
			return false
		}
	}
	return true
}

// ownRules is empty if the rules cannot be listed.
func (a *app) ownRules(ctx context.Context, namespace string) []authorizationv1.ResourceRule {
	review := &authorizationv1.SelfSubjectRulesReview{}
	review.Spec.Namespace = namespace
	_ = a.client.Create(ctx, review)
	return review.Status.ResourceRules
}

// allowedOnSomeName finds a rule with resourceNames, which may be for the very object that the command will come to.
func allowedOnSomeName(rules []authorizationv1.ResourceRule, wanted need) bool {
	var withoutNames []rbacv1.PolicyRule
	for _, rule := range rules {
		// Every viewer has the history's ticket, which is never the Secret that a command comes to.
		isOnlyTicket := slices.Equal(rule.ResourceNames, []string{toReadHistory.name})
		if len(rule.ResourceNames) > 0 && !isOnlyTicket {
			withoutNames = append(withoutNames, rbacv1.PolicyRule{
				Verbs:     rule.Verbs,
				APIGroups: rule.APIGroups,
				Resources: rule.Resources,
			})
		}
	}
	return slices.ContainsFunc(wanted.verbs(), func(verb string) bool {
		return rights.Allow(withoutNames, wanted.request("", verb))
	})
}
