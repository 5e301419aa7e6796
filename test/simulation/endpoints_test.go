package simulation

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// publishEndpoints works out where each Service leads. It stores only the slices that the operator reads.
func (w *world) publishEndpoints() {
	for _, service := range each[corev1.Service](w.store, "Service") {
		endpoints := []any{}
		var targets, terminating []*process
		selected, _ := w.store.list("Pod", labels.SelectorFromValidatedSet(service.Spec.Selector))
		for _, o := range selected {
			pod := typed[corev1.Pod](o)
			if pod.Status.Phase != corev1.PodRunning {
				continue
			}
			serving := podstate.Ready(pod) && pod.DeletionTimestamp == nil
			ready := serving || service.Spec.PublishNotReadyAddresses
			if ready {
				targets = append(targets, w.processOf(pod))
			} else if podstate.Ready(pod) {
				terminating = append(terminating, w.processOf(pod))
			}
			endpoints = append(endpoints, fields{
				"targetRef":  fields{"name": pod.Name, "uid": string(pod.UID)},
				"conditions": fields{"ready": ready},
			})
		}

		w.checkTraffic(service, targets)
		if len(targets) == 0 {
			targets = terminating // as kube-proxy does
		}
		w.checkRequests(service, targets)
		if service.Labels[rayv1.LabelServe] != "" {
			w.store.patch("EndpointSlice", w.sliceOf(service), fields{"endpoints": endpoints})
		}
	}
}

func (w *world) sliceOf(service *corev1.Service) *object {
	name := service.Name + "-" + string(service.UID)
	if slice, err := w.store.get("EndpointSlice", name); err == nil {
		return slice
	}
	slice := &discoveryv1.EndpointSlice{ObjectMeta: w.Meta(name)}
	slice.Labels = service.Labels
	slice.OwnerReferences = []metav1.OwnerReference{{UID: service.UID}}
	return w.add("discovery.k8s.io/v1", "EndpointSlice", slice)
}
