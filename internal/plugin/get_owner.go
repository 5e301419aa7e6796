package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
)

// ownerFilter is --owner and --mine.
type ownerFilter struct {
	command *cobra.Command
	name    string
	mine    bool
}

func (f *ownerFilter) bind(command *cobra.Command) {
	f.command = command
	command.Flags().StringVar(&f.name, "owner", "", `List only what this user made, or with "" what has no owner.`)
	command.Flags().BoolVar(&f.mine, "mine", false, "List only what you made.")
	command.MarkFlagsMutuallyExclusive("owner", "mine")
}

func (f *ownerFilter) given() bool { return f.mine || f.command.Flags().Changed("owner") }

func (f *ownerFilter) admits(name string) bool { return !f.given() || name == f.name }

// resolve finds out whom --mine stands for.
func (f *ownerFilter) resolve(ctx context.Context, server client.Writer) error {
	if !f.mine {
		return nil
	}
	name, err := owner.Caller(ctx, server)
	if err != nil {
		return fmt.Errorf("--mine: Kubernetes did not say who you are, so use --owner NAME: %w", err)
	}
	f.name = name
	return nil
}

// nodeOwners gives a way to find the owner of a pod's cluster. For a user who may not read clusters, pods have none.
func (a *app) nodeOwners(ctx context.Context, namespace string) func(metav1.Object) string {
	clusterKind := rayv1.GroupVersion.WithKind(rayv1.KindRayCluster)
	clusters := &metav1.PartialObjectMetadataList{}
	clusters.SetGroupVersionKind(clusterKind)
	_ = a.client.List(ctx, clusters, client.InNamespace(namespace))

	known := map[types.UID]string{}
	for i := range clusters.Items {
		known[clusters.Items[i].UID] = owner.Of(&clusters.Items[i])
	}

	return func(pod metav1.Object) string {
		parent := metav1.GetControllerOf(pod)
		if parent == nil {
			return ""
		}
		// A watch meets clusters that are newer than the list.
		if _, found := known[parent.UID]; !found {
			cluster := &metav1.PartialObjectMetadata{}
			cluster.SetGroupVersionKind(clusterKind)
			_ = a.client.Get(ctx, client.ObjectKey{Namespace: pod.GetNamespace(), Name: parent.Name}, cluster)
			known[parent.UID] = owner.Of(cluster)
		}
		return known[parent.UID]
	}
}
