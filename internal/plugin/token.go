package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (a *app) tokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "token [TYPE/]NAME",
		Short:             "Print a cluster's auth token",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              a.connected(a.printToken),
	}
}

func (a *app) printToken(ctx context.Context, args []string) error {
	if err := a.requireWithCluster(ctx, args[0], toReadSecret("")); err != nil {
		return err
	}
	cluster, err := a.clusterOf(ctx, args[0])
	if err != nil {
		return err
	}
	token, err := a.tokenOf(ctx, cluster)
	if err != nil {
		return err
	}
	if token == "" {
		return fmt.Errorf("RayCluster %s has no token: set spec.authOptions, or create it with --auth", cluster.Name)
	}
	a.print("%s", token)
	return nil
}

// tokenSecretOf is empty if the cluster demands no token of its own.
func (a *app) tokenSecretOf(ctx context.Context, cluster *rayv1.RayCluster) string {
	return a.postureOf(ctx, cluster).TokenSecret
}

// postureOf is that of the running head. For a user who may not list pods, the spec decides.
func (a *app) postureOf(ctx context.Context, cluster *rayv1.RayCluster) rayspec.Posture {
	return desired.Builder{Cluster: cluster, Config: defaultSettings}.HeadPosture(a.headOf(ctx, cluster))
}

// headOf is nil if there is no head, or if the user may not list pods.
func (a *app) headOf(ctx context.Context, cluster *rayv1.RayCluster) *corev1.Pod {
	heads, _ := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	if len(heads) == 0 {
		return nil
	}
	return &heads[len(heads)-1]
}

// tokenOf is empty if the cluster demands no token of its own.
func (a *app) tokenOf(ctx context.Context, cluster *rayv1.RayCluster) (string, error) {
	name := a.tokenSecretOf(ctx, cluster)
	if name == "" {
		return "", nil
	}

	secret := &corev1.Secret{}
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); err != nil {
		return "", fmt.Errorf("the cluster's token cannot be read: %w", err)
	}
	return desired.TokenIn(secret), nil
}
