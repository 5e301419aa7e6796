package convert

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// clusterEventMessage reads both forms of event: those of events.k8s.io keep their times and count in other fields.
func clusterEventMessage(objectName string, event *corev1.Event) *pb.ClusterEvent {
	first := cmp.Or(timeMessage(&event.FirstTimestamp), timeMessage(&metav1.Time{Time: event.EventTime.Time}))
	message := &pb.ClusterEvent{
		Id:             event.Name,
		Name:           objectName + "-" + event.Name,
		CreatedAt:      timeMessage(&event.CreationTimestamp),
		FirstTimestamp: first,
		LastTimestamp:  cmp.Or(timeMessage(&event.LastTimestamp), first),
		Reason:         event.Reason,
		Message:        event.Message,
		Type:           event.Type,
		Count:          max(event.Count, 1),
	}
	if series := event.Series; series != nil {
		message.Count = series.Count
		message.LastTimestamp = timeMessage(&metav1.Time{Time: series.LastObservedTime.Time})
	}
	return message
}

func serviceEventMessage(objectName string, event *corev1.Event) *pb.RayServiceEvent {
	same := clusterEventMessage(objectName, event)
	return &pb.RayServiceEvent{
		Id:             same.Id,
		Name:           same.Name,
		CreatedAt:      same.CreatedAt,
		FirstTimestamp: same.FirstTimestamp,
		LastTimestamp:  same.LastTimestamp,
		Reason:         same.Reason,
		Message:        same.Message,
		Type:           same.Type,
		Count:          same.Count,
	}
}
