package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/migrate"
)

// parseAccount reads --operator-account. It gives no account if the flag is empty.
func parseAccount(text string) ([]types.NamespacedName, error) {
	if text == "" {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("--operator-account %q does not name a service account: write NAMESPACE/NAME", text)
	}
	return []types.NamespacedName{{Namespace: namespace, Name: name}}, nil
}

// checkOperatorsRights looks at the given accounts, or else at those of the operators that run.
func (a *app) checkOperatorsRights(
	ctx context.Context, accounts []types.NamespacedName, namespace string, settings *config.Config,
) ([]migrate.Item, error) {
	if len(accounts) == 0 {
		var err error
		accounts, err = a.operatorAccounts(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w: name its account with --operator-account", err)
		}
	}

	var items []migrate.Item
	for _, account := range accounts {
		found, err := migrate.CheckRights(ctx, a.client, account, namespace, settings)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}

func (a *app) operatorAccounts(ctx context.Context) ([]types.NamespacedName, error) {
	deployments, err := a.operators(ctx)
	if err != nil {
		return nil, err
	}

	var accounts []types.NamespacedName
	for _, deployment := range deployments {
		template := deployment.Spec.Template
		// KubeRay's API server can have the same name label as its operator.
		isAPIServer := strings.Contains(template.Labels["app.kubernetes.io/component"], "apiserver")
		account := types.NamespacedName{Namespace: deployment.Namespace, Name: cmp.Or(template.Spec.ServiceAccountName, "default")}
		if !isAPIServer && !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	if len(accounts) == 0 {
		return nil, errors.New("no operator was found")
	}
	return accounts, nil
}
