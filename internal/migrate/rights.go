package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rights"
)

// CheckRights lists what Heliostat would lack if it ran as a service account, with the roles that the account has now.
// namespace is the one to look at, or "" for all that the account manages.
func CheckRights(
	ctx context.Context, server client.Client, account types.NamespacedName, namespace string, cfg *config.Config,
) ([]Item, error) {
	ask := askAbout(server, account)
	settings := *cfg
	settings.OwnNamespace = account.Namespace
	if namespace != "" {
		settings.WatchNamespace = namespace
	}
	if settings.WatchNamespace == "" {
		managed, err := managedNamespaces(ctx, server, ask, account.Namespace)
		if err != nil {
			return nil, err
		}
		settings.WatchNamespace = strings.Join(managed, ",")
	}

	gaps, err := rights.Gaps(ctx, ask, &settings, servedBy(server))
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, gap := range gaps {
		items = append(items, itemOfGap(account, gap))
	}
	return items, nil
}

func itemOfGap(account types.NamespacedName, gap rights.Gap) Item {
	action := Warn
	loss := gap.Need.Loss
	if gap.Need.Required() {
		action = Refuse
		loss = "the operator does not start"
	}
	return Item{
		Action:    action,
		Namespace: account.Namespace,
		Object:    "ServiceAccount/" + account.Name,
		Message:   fmt.Sprintf("it may not %s: unless you or the chart's rbacEnable grant that, %s", gap.Right(), loss),
	}
}

// askAbout asks by SubjectAccessReviews, which the API server answers and does not store.
func askAbout(server client.Client, account types.NamespacedName) rights.Ask {
	return func(ctx context.Context, request authorizationv1.ResourceAttributes) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &request,
			User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
			Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
		}}
		err := server.Create(ctx, review)
		return review.Status.Allowed, err
	}
}

// managedNamespaces tells from an account's rights where its operator works. None means everywhere.
func managedNamespaces(ctx context.Context, reader client.Reader, ask rights.Ask, own string) ([]string, error) {
	manages := func(namespace string) (bool, error) {
		return ask(ctx, authorizationv1.ResourceAttributes{
			Namespace: namespace,
			Verb:      "watch",
			Group:     rayv1.GroupVersion.Group,
			Resource:  "rayclusters",
		})
	}
	if everywhere, err := manages(""); everywhere || err != nil {
		return nil, err
	}

	objects, err := rayObjects(ctx, reader, "")
	if err != nil {
		return nil, err
	}
	candidates := sets.New(own)
	for _, object := range objects {
		candidates.Insert(object.GetNamespace())
	}

	var managed []string
	for _, namespace := range sets.List(candidates) {
		allowed, err := manages(namespace)
		if err != nil {
			return nil, err
		}
		if allowed {
			managed = append(managed, namespace)
		}
	}
	return managed, nil
}

// servedBy knows the groups of other projects by one kind of each.
func servedBy(server client.Client) func(group string) bool {
	kinds := []schema.GroupVersionKind{desired.CertificateKind, desired.HTTPRouteKind, desired.RouteKind}
	return func(group string) bool {
		return slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool {
			if kind.Group != group {
				return false
			}
			_, err := server.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
			return err == nil
		})
	}
}
