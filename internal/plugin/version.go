package plugin

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version and the operator's",
		Args:  cobra.NoArgs,
		Run:   func(command *cobra.Command, _ []string) { a.printVersions(command.Context()) },
	}
}

func (a *app) printVersions(ctx context.Context) {
	a.print("kubectl ray plugin version: %s", version.Version)

	operators, err := a.operators(ctx)
	switch {
	case err != nil:
		a.say("The operator's version cannot be read: %v", err)
	case len(operators) == 0:
		a.say("No operator was found.")
	default:
		a.print("operator version: %s", imageTag(operators[0].Spec.Template.Spec.Containers[0].Image))
	}
}

func (a *app) operators(ctx context.Context) ([]appsv1.Deployment, error) {
	selector, err := labels.Parse("app.kubernetes.io/name in (kuberay-operator,kuberay)")
	if err != nil {
		return nil, err
	}
	if err := a.connect(); err != nil {
		return nil, err
	}

	var deployments appsv1.DeploymentList
	err = a.client.List(ctx, &deployments, client.MatchingLabelsSelector{Selector: selector})
	return deployments.Items, err
}

func imageTag(image string) string {
	withoutDigest, _, _ := strings.Cut(image, "@")
	return withoutDigest[strings.LastIndexByte(withoutDigest, ':')+1:]
}
