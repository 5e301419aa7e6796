package ledger

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "ns"}}
}

func onNode(name string) *corev1.Pod {
	placed := pod(name)
	placed.Spec.NodeName = "node"
	return placed
}

// view describes each pod that the ledger shows over a cache.
func view(t *testing.T, l *Ledger, cached ...corev1.Pod) []string {
	pods, err := l.View(func() ([]corev1.Pod, error) { return cached, nil })
	require.NoError(t, err)
	var described []string
	for _, pod := range pods {
		text := pod.Name
		if pod.Spec.NodeName != "" {
			text += " on node"
		}
		if pod.DeletionTimestamp != nil {
			text += " terminating"
		}
		described = append(described, text)
	}
	return described
}

func TestACreatedPodIsSeenOnceUntilItSettles(t *testing.T) {
	var l Ledger
	l.Creating(pod("a"), start)
	assert.True(t, l.Awaiting())
	assert.Equal(t, []string{"a", "b"}, view(t, &l, *pod("b")))
	assert.Equal(t, []string{"a on node"}, view(t, &l, *onNode("a")), "the cache's copy wins")

	l.Settle("a")
	assert.False(t, l.Awaiting())
	assert.Empty(t, view(t, &l))
}

func TestALateConfirmationDoesNotBringAPodBack(t *testing.T) {
	var l Ledger
	l.Creating(pod("a"), start)
	l.Settle("a")
	l.Confirmed(pod("a"), start)
	assert.Empty(t, view(t, &l))
}

func TestAPodThatReachesTheCacheDuringAViewIsNotMissed(t *testing.T) {
	var l Ledger
	l.Creating(pod("a"), start)
	pods, err := l.View(func() ([]corev1.Pod, error) {
		l.Settle("a")
		return nil, nil
	})
	require.NoError(t, err)
	assert.Len(t, pods, 1)
}

func TestADeletedPodIsTerminatingUntilTheCacheAgrees(t *testing.T) {
	var l Ledger
	cached := []corev1.Pod{*pod("a")}
	l.Deleted(pod("a"), start)
	assert.Equal(t, []string{"a terminating"}, view(t, &l, cached...))
	assert.Equal(t, []string{"a terminating"}, view(t, &l, cached...))
	assert.Nil(t, cached[0].DeletionTimestamp, "the cache's own pod must not change")

	assert.Empty(t, view(t, &l))
	assert.Equal(t, []string{"a"}, view(t, &l, cached...), "a later pod of that name is not terminating")
}

func TestANameCanBeUsedAgain(t *testing.T) {
	var l Ledger
	l.Deleted(pod("head"), start)
	l.Creating(pod("head"), start)
	assert.Equal(t, []string{"head"}, view(t, &l))
}

func TestADeletionDoesNotStickToANamesake(t *testing.T) {
	first := pod("head")
	first.UID = "first"
	second := pod("head")
	second.UID = "second"

	var l Ledger
	l.Deleted(first, start)
	assert.Equal(t, []string{"head terminating"}, view(t, &l, *first))
	assert.Equal(t, []string{"head"}, view(t, &l, *second))
}

func TestVerifyAsksOnlyAboutOverduePods(t *testing.T) {
	var l Ledger
	live := fake.NewClientBuilder().WithObjects(onNode("exists")).Build()
	l.Creating(pod("exists"), start)
	l.Creating(pod("lost"), start)

	require.NoError(t, l.Verify(t.Context(), live, start.Add(4*time.Second)))
	assert.Equal(t, []string{"exists", "lost"}, view(t, &l))

	require.NoError(t, l.Verify(t.Context(), live, start.Add(5*time.Second)))
	assert.Equal(t, []string{"exists on node"}, view(t, &l))

	require.NoError(t, live.Delete(t.Context(), pod("exists")))
	require.NoError(t, l.Verify(t.Context(), live, start.Add(9*time.Second)))
	assert.True(t, l.Awaiting(), "a confirmation starts the wait anew")
}

func TestVerifyKeepsAPodThatItCannotAskAbout(t *testing.T) {
	var l Ledger
	l.Creating(pod("a"), start)
	down := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return errors.New("down")
		},
	}).Build()

	require.EqualError(t, l.Verify(t.Context(), down, start.Add(time.Minute)), "down")
	assert.Equal(t, []string{"a"}, view(t, &l))
}
