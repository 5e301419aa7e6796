package backoff

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/cause"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestDoubling(t *testing.T) {
	for count, want := range map[int32]string{0: "1s", 1: "1s", 2: "2s", 6: "32s", 7: "1m0s", math.MaxInt32: "1m0s"} {
		assert.Equal(t, want, Doubling(time.Second, time.Minute, count).String(), count)
	}
}

func TestTheDelayDoublesUpToHalfAMinute(t *testing.T) {
	refusal := Refusal{RetryAt: start}
	var delays []string
	for range 8 {
		now := refusal.RetryAt
		refusal = refusal.Again(cause.Cause{}, now)
		delays = append(delays, refusal.RetryAt.Sub(now).String())
	}
	assert.Equal(t, []string{"500ms", "1s", "2s", "4s", "8s", "16s", "30s", "30s"}, delays)
}

func TestAnEarlyTryChangesOnlyTheCause(t *testing.T) {
	first := Refusal{}.Again(cause.Cause{Message: "quota"}, start)
	second := first.Again(cause.Cause{Message: "webhook"}, start.Add(499*time.Millisecond))
	assert.Equal(t, Refusal{Cause: cause.Cause{Message: "webhook"}, Count: 1, RetryAt: first.RetryAt}, second)
}

func TestWhatStartsTheCountAnew(t *testing.T) {
	for name, test := range map[string]struct {
		between func(*ByObject, client.Object)
		want    string
	}{
		"nothing":      {between: func(*ByObject, client.Object) {}, want: "1s"},
		"an edit":      {between: func(_ *ByObject, o client.Object) { o.SetGeneration(2) }, want: "500ms"},
		"a new object": {between: func(_ *ByObject, o client.Object) { o.SetUID("new") }, want: "500ms"},
		"another name": {between: func(_ *ByObject, o client.Object) { o.SetName("b") }, want: "500ms"},
		"a success":    {between: func(b *ByObject, o client.Object) { b.Forget(client.ObjectKeyFromObject(o)) }, want: "500ms"},
	} {
		var records ByObject
		object := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "old", Generation: 1}}
		now := records.Refused(object, cause.Cause{}, start)
		test.between(&records, object)
		assert.Equal(t, test.want, records.Refused(object, cause.Cause{}, now).Sub(now).String(), name)
	}
}
