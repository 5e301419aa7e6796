package leanread

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/heliostat/heliostat/internal/protoprune"
	"github.com/heliostat/heliostat/test/fake"
)

const protobufStream = runtime.ContentTypeProtobuf + ";stream=watch"

var expired = &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Code: http.StatusGone}

func scheduledPod() *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{"kept": "1", "cut": "2"}},
		Spec:       corev1.PodSpec{NodeName: "node", Hostname: "host"},
	}
}

func podRules() *protoprune.Rules {
	rules := protoprune.For[corev1.Pod]()
	rules.In("ObjectMeta").In("Labels").KeepNamed("kept")
	rules.In("Spec").Drop("NodeName")
	return rules
}

func assertPruned(t *testing.T, pod *corev1.Pod) {
	assert.Equal(t, metav1.ObjectMeta{Name: "p", Labels: map[string]string{"kept": "1"}}, pod.ObjectMeta)
	assert.Equal(t, corev1.PodSpec{Hostname: "host"}, pod.Spec)
}

func wrapped(t *testing.T, object runtime.Object) []byte {
	var encoded bytes.Buffer
	require.NoError(t, protobuf.NewSerializer(nil, nil).Encode(object, &encoded))
	return encoded.Bytes()
}

func framed(t *testing.T, change watch.EventType, object runtime.Object) []byte {
	event, err := (&metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Raw: wrapped(t, object)}}).Marshal()
	require.NoError(t, err)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...) //nolint:gosec // It is short.
}

// podsAnswering is client-go's client of a server that has one answer.
func podsAnswering(contentType string, body []byte) coreclient.PodInterface {
	server := fake.InMemory(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(body)
	}))
	return coreclient.NewForConfigOrDie(&rest.Config{Host: "http://127.0.0.1", Transport: Transport(server.Transport)}).Pods("ns")
}

func eventsOf(t *testing.T, pods coreclient.PodInterface, format Format) []watch.Event {
	source := Source(&toolscache.ListWatch{WatchFuncWithContext: pods.Watch}, format)
	watcher, err := toolscache.ToListerWatcherWithContext(source).WatchWithContext(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	var events []watch.Event
	for event := range watcher.ResultChan() {
		events = append(events, event)
	}
	return events
}

func TestProtobufWatchIsPruned(t *testing.T) {
	added := framed(t, watch.Added, scheduledPod())
	cutShort := added[:len(added)-1]
	stream := bytes.Join([][]byte{added, framed(t, watch.Error, expired), cutShort}, nil)

	events := eventsOf(t, podsAnswering(protobufStream, stream), Protobuf(&corev1.Pod{}, podRules()))
	require.Len(t, events, 2)
	assert.Equal(t, watch.Added, events[0].Type)
	assertPruned(t, events[0].Object.(*corev1.Pod))
	assert.Equal(t, watch.Event{Type: watch.Error, Object: &metav1.Status{Code: http.StatusGone}}, events[1])
}

func TestWatchInAnotherEncodingIsLeftToClientGo(t *testing.T) {
	const stream = `{"type":"ADDED","object":{"apiVersion":"v1","kind":"Pod","spec":{"nodeName":"node"}}}` + "\n"
	events := eventsOf(t, podsAnswering(runtime.ContentTypeJSON, []byte(stream)), Protobuf(&corev1.Pod{}, podRules()))
	require.Len(t, events, 1)
	assert.Equal(t, "node", events[0].Object.(*corev1.Pod).Spec.NodeName)
}

func TestJSONWatchIsSplit(t *testing.T) {
	const stream = `{"type":"MODIFIED","object":{"kind":"K","metadata":{"annotations":{"managedFields":"\"}"},` +
		`"managedFields":[{"f:spec":{}}],"name":"n"},"spec":{"status":1}}}` + "\n" +
		`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","code":410}}` +
		`{"type":"DELETED","object":{"metadata":{"name":"cut short"}`
	var joined []string
	format := JSON(func(parts Parts) (runtime.Object, error) {
		joined = append(joined, string(parts.Join()))
		return &corev1.Pod{}, nil
	})

	events := eventsOf(t, podsAnswering(runtime.ContentTypeJSON, []byte(stream)), format)
	assert.Equal(t, []watch.Event{{Type: watch.Modified, Object: &corev1.Pod{}}, {Type: watch.Error, Object: expired}}, events)
	const want = `{"metadata":{"annotations":{"managedFields":"\"}"},"managedFields":null,"name":"n"},"spec":{"status":1},"status":null}`
	assert.Equal(t, []string{want}, joined)
}

func TestEventsAreFoundHoweverTheStreamIsCut(t *testing.T) {
	want := []string{`{"a":{"b":"}\"\\"}}`, "\n{\n}"}
	events := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(strings.Join(want, "") + "\n")))
	events.Split(new(framer).split)
	var found []string
	for events.Scan() {
		found = append(found, events.Text())
	}
	require.NoError(t, events.Err())
	assert.Equal(t, want, found)
}

func TestUnreadableEventIsAnError(t *testing.T) {
	for contentType, format := range map[string]Format{
		runtime.ContentTypeJSON: JSON(nil),
		protobufStream:          Protobuf(&corev1.Pod{}, podRules()),
	} {
		events := eventsOf(t, podsAnswering(contentType, []byte("nonsense\n")), format)
		require.Len(t, events, 1, contentType)
		assert.Equal(t, watch.Error, events[0].Type)
	}
}

func TestAnswerIsPrunedOnlyOnRequest(t *testing.T) {
	pods := podsAnswering(runtime.ContentTypeProtobuf, wrapped(t, scheduledPod()))

	pruned, err := pods.Get(Pruning(t.Context(), podRules()), "p", metav1.GetOptions{})
	require.NoError(t, err)
	assertPruned(t, pruned)

	otherKind := protoprune.For[corev1.Service]()
	otherKind.Drop("Spec")
	whole, err := pods.Get(Pruning(t.Context(), otherKind), "p", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "node", whole.Spec.NodeName)
}
