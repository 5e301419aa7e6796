package apiv1

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// maxEvents is how many of a namespace's events one call reads.
const maxEvents = 2000

// eventSource gives the events about an object, oldest first.
type eventSource func(namespace, name string) []corev1.Event

// eventsOfOne asks about any object of a name.
func eventsOfOne(ctx context.Context) eventSource {
	return func(namespace, name string) []corev1.Event {
		if name == "" {
			return nil
		}
		return readEvents(ctx, namespace, client.MatchingFields{"involvedObject.name": name})[name]
	}
}

// eventsOfList asks once for each namespace, about all Ray objects. Lists are sorted by namespace, so it keeps only one's.
func eventsOfList(ctx context.Context) eventSource {
	var current string
	var byName map[string][]corev1.Event
	return func(namespace, name string) []corev1.Event {
		if namespace != current {
			current = namespace
			byName = readEvents(ctx, namespace, client.MatchingFields{"involvedObject.apiVersion": rayv1.GroupVersion.String()})
		}
		return byName[name]
	}
}

// readEvents sorts events by the name of their object. They are an extra, so a failure only leaves them out.
func readEvents(ctx context.Context, namespace string, selector client.MatchingFields) map[string][]corev1.Event {
	byName := map[string][]corev1.Event{}
	wanted := page{namespace: &namespace, limit: maxEvents}
	_, _ = list(ctx, wanted, &corev1.EventList{}, selector, func(event *corev1.Event) error {
		event.ManagedFields = nil
		byName[event.InvolvedObject.Name] = append(byName[event.InvolvedObject.Name], *event)
		return nil
	})

	for _, events := range byName {
		slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	}
	return byName
}
