package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rights"
)

// rightsPatience allows for roles that were applied together with the operator.
const rightsPatience = 10 * time.Second

// checkRights logs the optional rights that the operator lacks, and fails if it lacks a required one. Its caches
// would then never fill, or it would take the lease from an operator that works.
func checkRights(ctx context.Context, connection *rest.Config, server discovery.ServerGroupsInterface, cfg *config.Config) error {
	logger := log.FromContext(ctx)
	gaps, err := awaitRights(ctx, connection, server, cfg)
	if err != nil {
		logger.Info("The operator's rights could not be checked", "error", err.Error())
		return nil
	}

	var required []string
	for _, gap := range gaps {
		if isRequired(gap) {
			required = append(required, gap.Right())
		} else {
			logger.Info("The operator lacks an optional right", "right", gap.Right(), "effect", gap.Need.Loss)
		}
	}
	if len(required) > 0 {
		return fmt.Errorf("the operator cannot run without the right to %s: "+
			"install the chart with rbacEnable=true, or grant the rules in its directory files/",
			strings.Join(required, "; "))
	}
	return nil
}

func isRequired(gap rights.Gap) bool { return gap.Need.Required() }

// awaitRights gives the gaps that are left once no required right is missing, or once its patience has run out.
func awaitRights(
	ctx context.Context, connection *rest.Config, server discovery.ServerGroupsInterface, cfg *config.Config,
) ([]rights.Gap, error) {
	reviews, err := authorizationclient.NewForConfig(connection)
	if err != nil {
		return nil, err
	}
	groups, err := server.ServerGroups()
	if err != nil {
		return nil, err
	}
	served := func(name string) bool {
		return slices.ContainsFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == name })
	}

	var gaps []rights.Gap
	deadline := time.Now().Add(rightsPatience)
	err = wait.PollUntilContextCancel(ctx, 2*time.Second, checkAtOnce, func(ctx context.Context) (bool, error) {
		gaps, err = rights.Gaps(ctx, rights.AskAboutSelf(reviews), cfg, served)
		return !slices.ContainsFunc(gaps, isRequired) || time.Now().After(deadline), err
	})
	return gaps, err
}
