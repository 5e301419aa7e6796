package rights

import (
	"cmp"
	"context"
	"path"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// noNamespace is not a valid name, so the rules that hold in it are those that hold everywhere.
const noNamespace = "no.namespace"

// AskAboutSelf asks about the client's own account, which takes no right. One list of rules for each namespace
// answers most questions. That list may be incomplete, so whatever it does not allow is asked about by itself.
func AskAboutSelf(server authorizationclient.AuthorizationV1Interface) Ask {
	rulesIn := map[string][]rbacv1.PolicyRule{}
	return func(ctx context.Context, request authorizationv1.ResourceAttributes) (bool, error) {
		if _, listed := rulesIn[request.Namespace]; !listed {
			rulesIn[request.Namespace] = ownRules(ctx, server, cmp.Or(request.Namespace, noNamespace))
		}
		if Allow(rulesIn[request.Namespace], request) {
			return true, nil
		}

		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &request
		review, err := server.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return false, err
		}
		return review.Status.Allowed, nil
	}
}

// ownRules is empty if the rules cannot be listed.
func ownRules(ctx context.Context, server authorizationclient.AuthorizationV1Interface, namespace string) []rbacv1.PolicyRule {
	review := &authorizationv1.SelfSubjectRulesReview{}
	review.Spec.Namespace = namespace
	review, err := server.SelfSubjectRulesReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return nil
	}

	var rules []rbacv1.PolicyRule
	for _, rule := range review.Status.ResourceRules {
		rules = append(rules, rbacv1.PolicyRule{
			Verbs:         rule.Verbs,
			APIGroups:     rule.APIGroups,
			Resources:     rule.Resources,
			ResourceNames: rule.ResourceNames,
		})
	}
	return rules
}

// Allow reports whether rules allow a request.
func Allow(rules []rbacv1.PolicyRule, request authorizationv1.ResourceAttributes) bool {
	asked := rbacv1.PolicyRule{
		Verbs:     []string{request.Verb},
		APIGroups: []string{request.Group},
		Resources: []string{path.Join(request.Resource, request.Subresource)},
	}
	if request.Name != "" {
		asked.ResourceNames = []string{request.Name}
	}
	allowed, _ := validation.Covers(rules, []rbacv1.PolicyRule{asked})
	return allowed
}
