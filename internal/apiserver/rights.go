package apiserver

import (
	"fmt"
	"net/http"
	"path"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/rights"
)

// consoleVerbs are those that the console uses on Ray objects.
var consoleVerbs = []string{"list", "watch", "create", "patch", "delete"}

// missingRights tells the console what to disable: for each verb that the caller lacks, a sentence that names the right.
func missingRights(w http.ResponseWriter, request *http.Request, c *caller) error {
	query := request.URL.Query()
	kind, isKnown := kindsByPlural[query.Get("resource")]
	if !isKnown {
		return badRequest("resource is not one of Ray's: write rayclusters, rayjobs, rayservices, raycronjobs or rayclusterpools")
	}
	right := authorizationv1.ResourceAttributes{
		Group:     kind.Group,
		Resource:  query.Get("resource"),
		Namespace: query.Get("namespace"),
		Name:      query.Get("name"),
	}
	if err := checkNames(right.Namespace, right.Name); err != nil {
		return err
	}

	ask := rights.AskAboutSelf(c.authorization)
	missing := map[string]string{}
	for _, verb := range consoleVerbs {
		right.Verb = verb
		allowed, err := ask(request.Context(), right)
		if apierrors.IsUnauthorized(err) {
			return err
		}
		// A review that fails disables nothing: Kubernetes still judges the action itself.
		if err == nil && !allowed {
			missing[verb] = lacking(right)
		}
	}
	return reply(w, map[string]any{"missing": missing})
}

// lacking names a right as `kubectl auth can-i` takes it.
func lacking(right authorizationv1.ResourceAttributes) string {
	where := "all namespaces"
	if right.Namespace != "" {
		where = "namespace " + right.Namespace
	}
	resource := strings.TrimSuffix(right.Resource+"."+right.Group, ".")
	return fmt.Sprintf("You may not %s %s in %s.", right.Verb, path.Join(resource, right.Subresource), where)
}

func forbidden(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusForbidden,
		Reason:  metav1.StatusReasonForbidden,
		Message: message,
	}}
}
