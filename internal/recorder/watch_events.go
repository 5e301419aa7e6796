package recorder

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/historydraft"
)

// timeToShowInterest lets the runs name their pods before the first list of events comes.
const timeToShowInterest = time.Second

// watchEvents returns when the context ends. It keeps no cache, since most pods' events are none of Ray's.
func (r *recorder) watchEvents(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(timeToShowInterest):
	}

	namespaces := r.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	selectors := []fields.Selector{
		fields.OneTermEqualSelector("involvedObject.kind", "Pod"),
		fields.OneTermEqualSelector("involvedObject.apiVersion", rayv1.GroupVersion.String()),
	}

	var watching sync.WaitGroup
	for _, namespace := range namespaces {
		for _, selector := range selectors {
			source := toolscache.NewListWatchFromClient(r.core.CoreV1().RESTClient(), "events", namespace, selector)
			reflector := toolscache.NewReflector(source, &corev1.Event{}, eventSink{r.interests}, 0)
			watching.Go(func() { reflector.RunWithContext(ctx) })
		}
	}
	watching.Wait()
}

// eventSink passes events on, where a reflector would store them.
type eventSink struct{ interests *interests }

func (s eventSink) Add(item any) error {
	event := item.(*corev1.Event)
	s.interests.deliver(event.Namespace, topic(event.InvolvedObject.UID), historydraft.EventOf(event))
	return nil
}

func (s eventSink) Update(item any) error { return s.Add(item) }

func (s eventSink) Replace(items []any, _ string) error {
	for _, item := range items {
		_ = s.Add(item) // it never fails
	}
	return nil
}

func (eventSink) Delete(any) error { return nil }

func (eventSink) Resync() error { return nil }
