package caching

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/leanread"
)

// mayStayEmpty is true of the kinds that the operator can run without. An empty cache of one misleads nobody: a
// controller asks the API server about a child that the cache lacks, and reports the refusal in status.
func mayStayEmpty(kind runtime.Object) bool {
	switch kind.(type) {
	case *corev1.Secret, *corev1.ServiceAccount, *rbacv1.Role, *rbacv1.RoleBinding,
		*networkingv1.Ingress, *networkingv1.NetworkPolicy, *policyv1.PodDisruptionBudget,
		*rayv1.RayCronJob, *poolv1.RayClusterPool, *unstructured.Unstructured:
		return true
	}
	return false
}

func newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	if format, found := watchFormat(kind); found {
		source = leanread.Source(toolscache.ToListerWatcherWithContext(source), format)
	}
	if _, isPod := kind.(*corev1.Pod); isPod {
		source = inTrimmedPages(toolscache.ToListerWatcherWithContext(source))
	}
	if mayStayEmpty(kind) {
		source = emptyWhileForbidden(toolscache.ToListerWatcherWithContext(source))
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

// emptyWhileForbidden lets a cache count as full although it may not be filled. It fills once the right is granted.
func emptyWhileForbidden(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			if apierrors.IsForbidden(err) {
				return &metav1.List{}, nil
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			watcher, err := source.WatchWithContext(ctx, options)
			// After an expired watch an informer lists again, with back-off, and logs nothing. A watch that was to
			// begin with the whole list would be retried at once, so that one keeps its error.
			if apierrors.IsForbidden(err) && options.SendInitialEvents == nil {
				return nil, apierrors.NewResourceExpired(err.Error())
			}
			return watcher, err
		},
	}
}
