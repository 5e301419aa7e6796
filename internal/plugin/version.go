package plugin

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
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
	case apierrors.IsForbidden(err):
		a.printVersionOfNewestHead(ctx)
	case err != nil:
		a.say("The operator's version cannot be read: %v", err)
	case len(operators) == 0:
		a.say("No operator was found.")
	default:
		a.print("operator version: %s", imageTag(operators[0].Spec.Template.Spec.Containers[0].Image))
	}
}

// versionTag finds the operator's version among the tags that it gives a head.
var versionTag = regexp.MustCompile(`^kuberay_version=(?:heliostat-)?([\w.+-]+)`)

// printVersionOfNewestHead is for a user who cannot see the operator's namespace.
func (a *app) printVersionOfNewestHead(ctx context.Context) {
	var heads corev1.PodList
	_ = a.client.List(ctx, &heads, client.InNamespace(a.namespace()), client.MatchingLabels{rayv1.LabelNodeType: rayv1.NodeTypeHead})
	slices.SortFunc(heads.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })

	for i := range heads.Items {
		head := &heads.Items[i]
		for _, variable := range podstate.RayContainer(head).Env {
			if found := versionTag.FindStringSubmatch(variable.Value); found != nil {
				a.print("operator version: %s", found[1])
				a.say("You may not list Deployments, so that is the version that made the newest head, %s.", head.Name)
				return
			}
		}
	}
	a.say("The operator's version is not known: you may not list Deployments, and no head in namespace %s shows it.", a.namespace())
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
