package raycluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// setDisruptions keeps the latest disruptions in status, where they outlast their pods.
func (s *snapshot) setDisruptions(status *rayv1.RayClusterStatus) {
	head := s.cluster.Status.Head.LastDisruption
	worker := s.cluster.Status.LastWorkerDisruption
	for _, pod := range s.pods {
		if podstate.IsHead(pod) {
			head = laterOf(head, s.disruptionOf(pod))
		} else {
			worker = laterOf(worker, s.disruptionOf(pod))
		}
	}
	status.Head.LastDisruption = head.DeepCopy()
	status.LastWorkerDisruption = worker.DeepCopy()
}

func (s *snapshot) disruptionOf(pod *corev1.Pod) *rayv1.PodDisruption {
	why := podstate.Disruption(pod)
	at := podstate.DisruptedAt(pod)
	if marked := s.markedAt(pod); !marked.IsZero() {
		why = podstate.NodeLost(pod)
		at = marked
	}
	if why == nil {
		return nil
	}
	return &rayv1.PodDisruption{
		PodName:  pod.Name,
		NodeName: pod.Spec.NodeName,
		Reason:   why.Reason,
		Message:  why.Message,
		Time:     metav1.NewTime(at),
	}
}

// laterOf keeps the first of two from the same second, so that the pods of one node cause one write.
func laterOf(first, second *rayv1.PodDisruption) *rayv1.PodDisruption {
	if second == nil || second.Time.IsZero() {
		return first
	}
	if first == nil || first.Time.Before(&second.Time) {
		return second
	}
	return first
}

func newDisruptions(before, after *rayv1.RayClusterStatus) []*rayv1.PodDisruption {
	var disruptions []*rayv1.PodDisruption
	if !equality.Semantic.DeepEqual(before.Head.LastDisruption, after.Head.LastDisruption) {
		disruptions = append(disruptions, after.Head.LastDisruption)
	}
	if !equality.Semantic.DeepEqual(before.LastWorkerDisruption, after.LastWorkerDisruption) {
		disruptions = append(disruptions, after.LastWorkerDisruption)
	}
	return disruptions
}
