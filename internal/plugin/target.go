package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var kinds = []string{rayv1.KindRayCluster, rayv1.KindRayJob, rayv1.KindRayService, rayv1.KindRayCronJob}

// spellings are the words for a kind, the shortest first.
func spellings(kind string) []string {
	full := strings.ToLower(kind)
	short := strings.TrimPrefix(full, "ray")
	return []string{short, short + "s", full, full + "s", full + ".ray.io", full + "s.ray.io"}
}

// target is an object as a command line names it.
type target struct{ kind, name string }

func (t target) String() string { return strings.ToLower(t.kind) + "/" + t.name }

func targetOf(object client.Object) target { return target{apply.KindOf(object), object.GetName()} }

func parseTarget(text string) (target, error) {
	word, name, typed := strings.Cut(text, "/")
	if !typed {
		word, name = "cluster", text
	}
	at := slices.IndexFunc(kinds, func(kind string) bool { return slices.Contains(spellings(kind), strings.ToLower(word)) })
	if at < 0 || name == "" {
		return target{}, fmt.Errorf("%q is no [TYPE/]NAME: TYPE is raycluster, rayjob, rayservice or raycronjob", text)
	}
	return target{kinds[at], name}, nil
}

// fetch reads what an argument names. If a bare name is no cluster's, it says whose it is.
func (a *app) fetch(ctx context.Context, text string) (client.Object, error) {
	t, err := parseTarget(text)
	if err != nil {
		return nil, err
	}
	object, key := manifest.New(t.kind), client.ObjectKey{Namespace: a.namespace(""), Name: t.name}
	if err = a.client.Get(ctx, key, object); err != nil && client.IgnoreNotFound(err) == nil && text == t.name {
		for _, kind := range kinds[1:] {
			if a.client.Get(ctx, key, manifest.New(kind)) == nil {
				return nil, fmt.Errorf("%w: did you mean %s?", err, target{kind, t.name})
			}
		}
	}
	return object, err
}

// clusterOf reads the cluster that a target runs on now.
func (a *app) clusterOf(ctx context.Context, text string) (*rayv1.RayCluster, error) {
	object, err := a.fetch(ctx, text)
	if err != nil {
		return nil, err
	}
	var name string
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return object, nil
	case *rayv1.RayJob:
		name = object.Status.RayClusterName
	case *rayv1.RayService:
		name = cmp.Or(object.Status.ActiveServiceStatus.RayClusterName, object.Status.PendingServiceStatus.RayClusterName)
	default:
		return nil, fmt.Errorf("%s has no cluster of its own: name one of its jobs", text)
	}
	cluster, err := apply.Find[rayv1.RayCluster](ctx, apply.Applier{Client: a.client}.GetCached, object.GetNamespace(), name)
	if cluster == nil && err == nil {
		err = fmt.Errorf("%s has no cluster now: see `kubectl ray doctor %[1]s`", text)
	}
	return cluster, err
}

func (a *app) podsOf(ctx context.Context, cluster *rayv1.RayCluster, nodeType string) ([]corev1.Pod, error) {
	selector := client.MatchingLabels{rayv1.LabelCluster: cluster.Name}
	if nodeType != "" {
		selector[rayv1.LabelNodeType] = nodeType
	}
	var pods corev1.PodList
	err := a.client.List(ctx, &pods, client.InNamespace(cluster.Namespace), selector)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, cluster) }), err
}

// token is empty if the cluster demands none of its own.
func (a *app) token(ctx context.Context, cluster *rayv1.RayCluster) (string, error) {
	name := desired.Builder{Cluster: cluster, Config: defaults}.WantedPosture(nil, false).TokenSecret
	heads, _ := a.podsOf(ctx, cluster, rayv1.NodeTypeHead)
	for i := range heads {
		if running, recorded := rayspec.ParsePosture(heads[i].Annotations[rayv1.AnnotationPosture]); recorded {
			name = running.TokenSecret
		}
	}
	if name == "" {
		return "", nil
	}
	secret := &corev1.Secret{}
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); err != nil {
		return "", fmt.Errorf("the cluster's token cannot be read: %w", err)
	}
	return strings.TrimSpace(string(secret.Data[desired.TokenKey])), nil
}

func (a *app) names(ctx context.Context, kind schema.GroupVersionKind, prefix string) (names []string) {
	list := &metav1.PartialObjectMetadataList{}
	if list.SetGroupVersionKind(kind); a.connect() == nil && a.client.List(ctx, list, client.InNamespace(a.namespace(""))) == nil {
		for i := range list.Items {
			names = append(names, prefix+list.Items[i].Name)
		}
	}
	return names
}

func (a *app) completeNames(kind string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return a.names(command.Context(), rayv1.GroupVersion.WithKind(kind), ""), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeTargets(command *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	for _, kind := range kinds {
		names = append(names, a.names(command.Context(), rayv1.GroupVersion.WithKind(kind), strings.ToLower(kind)+"/")...)
	}
	return append(names, a.names(command.Context(), rayv1.GroupVersion.WithKind(rayv1.KindRayCluster), "")...), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeNamespaces(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.names(command.Context(), corev1.SchemeGroupVersion.WithKind("Namespace"), ""), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) clusterFlag(command *cobra.Command, value *string, usage string) {
	command.Flags().StringVarP(value, "ray-cluster", "c", "", usage)
	_ = command.RegisterFlagCompletionFunc("ray-cluster", a.completeNames(rayv1.KindRayCluster))
}
