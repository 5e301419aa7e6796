// Package caching decides what the operator keeps in memory, and how it is looked up.
package caching

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const clusterIndex = "cluster"

// Options keeps Ray objects, Ray pods and the operator's own children in memory, and nothing else.
func Options(namespaces []string) cache.Options {
	all := cache.ByObject{Label: labels.Everything()}
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{rayv1.LabelCreatedBy: rayv1.CreatedBy}),
		DefaultTransform:     dropBookkeeping,
		NewInformer:          newInformer,
		ByObject: map[client.Object]cache.ByObject{
			&rayv1.RayCluster{}: all,
			&rayv1.RayJob{}:     all,
			&rayv1.RayService{}: all,
			&rayv1.RayCronJob{}: all,
			// A template can override created-by, but not the cluster label.
			&corev1.Pod{}:     {Label: hasLabel(rayv1.LabelCluster), Transform: trimCachedPod},
			&corev1.Service{}: {Transform: trimService},
			// A slice has its Service's labels, and every serve Service has this one, adopted ones too.
			&discoveryv1.EndpointSlice{}: {Label: hasLabel(rayv1.LabelServe)},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

func hasLabel(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		panic(err) // the key is a constant
	}
	return labels.NewSelector().Add(*requirement)
}

// dropBookkeeping removes the two large parts of an object that no controller reads.
func dropBookkeeping(item any) (any, error) {
	object, ok := item.(metav1.Object)
	if !ok {
		return item, nil
	}
	object.SetManagedFields(nil)
	annotations := object.GetAnnotations()
	if annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
	return item, nil
}

func trimService(item any) (any, error) {
	if service, ok := item.(*corev1.Service); ok {
		service.OwnerReferences = shareOwners(service.OwnerReferences)
		service.Spec.Ports = sharePorts(service.Spec.Ports)
	}
	return dropBookkeeping(item)
}

// IndexByCluster makes InCluster work for a kind. It also registers the kind's informer, so that the
// cache fills before the operator reports ready, on standby replicas too.
func IndexByCluster(ctx context.Context, indexer client.FieldIndexer, kind client.Object) error {
	return indexer.IndexField(ctx, kind, clusterIndex, func(object client.Object) []string {
		return []string{object.GetLabels()[rayv1.LabelCluster]}
	})
}

// InCluster lists the cached objects that carry a cluster's label. They are shared: do not change them.
func InCluster(cluster *rayv1.RayCluster) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(cluster.Namespace),
		client.MatchingFields{clusterIndex: cluster.Name},
		client.UnsafeDisableDeepCopy,
	}
}
