package plugin

import (
	"context"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/manifest"
)

// names lists the objects of a kind for a shell's completion, which has no way to show an error.
func (a *app) names(ctx context.Context, kind schema.GroupVersionKind) []string {
	if err := a.connect(); err != nil {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind)
	if err := a.client.List(ctx, list, client.InNamespace(a.namespace())); err != nil {
		return nil
	}

	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}

func (a *app) completeNames(kind string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return a.names(command.Context(), manifest.GroupVersionOf(kind).WithKind(kind)), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeTargets offers TYPE/NAME for every object, and each cluster's bare name.
func (a *app) completeTargets(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var targets []string
	for _, kind := range kinds {
		for _, name := range a.names(command.Context(), manifest.GroupVersionOf(kind).WithKind(kind)) {
			targets = append(targets, target{kind: kind, name: name}.String())
		}
	}
	clusters := a.names(command.Context(), rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))
	return append(targets, clusters...), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeNamespaces(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	names := a.names(command.Context(), corev1.SchemeGroupVersion.WithKind("Namespace"))
	if len(names) == 0 {
		names = a.namespacesInKubeconfig()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// namespacesInKubeconfig is for a user who may not list namespaces.
func (a *app) namespacesInKubeconfig() []string {
	kubeconfig, _ := a.flags.ToRawKubeConfigLoader().RawConfig()
	names := sets.New[string]()
	for _, entry := range kubeconfig.Contexts {
		names.Insert(entry.Namespace)
	}
	return sets.List(names.Delete(""))
}

// clusterFlag adds --ray-cluster, with its completion.
func (a *app) clusterFlag(command *cobra.Command, value *string, usage string) {
	command.Flags().StringVarP(value, "ray-cluster", "c", "", usage)
	_ = command.RegisterFlagCompletionFunc("ray-cluster", a.completeNames(rayv1.KindRayCluster))
}
