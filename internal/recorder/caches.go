package recorder

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
)

const (
	// byRun finds clusters by the UID of the object whose record they belong to.
	byRun = "run"
	// byJob finds submitters by the name of their RayJob.
	byJob = "job"
)

// newSubmitterCache is apart from the other, because one selector cannot match both kinds of pod.
func newSubmitterCache(mgr manager.Manager, namespaces []string) (cache.Cache, error) {
	selector, err := labels.Parse(rayv1.LabelOriginKind + "=" + rayv1.KindRayJob + ",!" + rayv1.LabelNodeType)
	if err != nil {
		return nil, err
	}
	return cache.New(mgr.GetConfig(), cache.Options{
		Scheme:               mgr.GetScheme(),
		Mapper:               mgr.GetRESTMapper(),
		HTTPClient:           mgr.GetHTTPClient(),
		DefaultNamespaces:    caching.Options(namespaces).DefaultNamespaces,
		DefaultLabelSelector: selector,
		DefaultTransform:     trimSubmitter,
	})
}

func trimSubmitter(item any) (any, error) {
	pod, isPod := item.(*corev1.Pod)
	if !isPod {
		return item, nil
	}
	trimmed := caching.TrimPod(pod)
	trimmed.Labels = map[string]string{rayv1.LabelOriginName: pod.Labels[rayv1.LabelOriginName]}
	return trimmed, nil
}

// addIndexes also registers each informer, so that it is filled before anything is recorded.
func (r *recorder) addIndexes(ctx context.Context) error {
	_, jobsErr := r.cached.GetInformer(ctx, &rayv1.RayJob{})
	_, servicesErr := r.cached.GetInformer(ctx, &rayv1.RayService{})
	return errors.Join(
		jobsErr,
		servicesErr,
		caching.IndexByCluster(ctx, r.cached, &corev1.Pod{}),
		r.cached.IndexField(ctx, &rayv1.RayCluster{}, byRun, func(cluster client.Object) []string {
			return []string{string(subjectOf(cluster).uid)}
		}),
		r.submitters.IndexField(ctx, &corev1.Pod{}, byJob, func(pod client.Object) []string {
			return []string{pod.GetLabels()[rayv1.LabelOriginName]}
		}),
	)
}
