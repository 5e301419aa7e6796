package nodes

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	first  = types.NamespacedName{Name: "first"}
	second = types.NamespacedName{Name: "second"}

	notFound = apierrors.NewNotFound(corev1.Resource("nodes"), "a")
)

// server answers for any node, and records reads and wakes.
type server struct {
	client.Reader

	mutex sync.Mutex
	node  corev1.Node
	err   error
	// cacheErr is the answer to a read from the watch cache, if it is set.
	cacheErr error
	reads    int
	woken    []string
}

func (s *server) Get(_ context.Context, _ client.ObjectKey, into client.Object, options ...client.GetOption) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reads++
	if len(options) > 0 && s.cacheErr != nil {
		return s.cacheErr
	}
	s.node.DeepCopyInto(into.(*corev1.Node))
	return s.err
}

func (s *server) wake(key types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.woken = append(s.woken, key.Name)
}

// after makes a change, and gives the objects that were woken by the end of the next round.
func (s *server) after(change func()) []string {
	synctest.Wait()
	s.mutex.Lock()
	s.woken = nil
	change()
	s.mutex.Unlock()

	time.Sleep(2 * forbiddenInterval)
	synctest.Wait()
	return s.woken
}

func run(t *testing.T, test func(*testing.T, *server, *Poller)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		test(t, s, &Poller{Live: s, Context: t.Context(), Wake: s.wake})
	})
}

func TestNodeIsReadOnceForAllAndOnlyWhileFollowed(t *testing.T) {
	run(t, func(t *testing.T, s *server, p *Poller) {
		p.Follow(first, "a", "")
		synctest.Wait()
		p.Follow(second, "a")
		p.Follow(second, "a")
		synctest.Wait()
		assert.Equal(t, 1, s.reads)
		assert.Equal(t, []string{"first", "second"}, s.woken)

		assert.Empty(t, s.after(func() { s.node.Labels = map[string]string{"of": "no interest"} }))
		assert.ElementsMatch(t, []string{"first", "second"}, s.after(func() { s.node.Spec.Unschedulable = true }))
		p.Forget(first)
		assert.Equal(t, []string{"second"}, s.after(func() { s.node.Spec.Unschedulable = false }))

		p.Forget(second)
		s.after(func() { s.reads = 0 })
		assert.Zero(t, s.reads)
		assert.Zero(t, p.Latest("a"))
		assert.Empty(t, p.byName)
		assert.Empty(t, p.namesOf)
	})
}

func TestFailedReads(t *testing.T) {
	run(t, func(t *testing.T, s *server, p *Poller) {
		s.err = apierrors.NewForbidden(corev1.Resource("nodes"), "a", errors.New("no rule allows it"))
		p.Follow(first, "a")
		synctest.Wait()
		assert.Equal(t, State{Forbidden: true}, p.Latest("a"))

		s.after(func() { s.err = nil })
		assert.Equal(t, State{Known: true}, p.Latest("a"), "a right that is granted later takes effect")

		assert.Empty(t, s.after(func() { s.cacheErr = apierrors.NewServiceUnavailable("restarting") }))
		assert.Empty(t, s.after(func() { s.cacheErr = notFound }), "a lagging cache does not make a node gone")

		s.after(func() { s.err = notFound })
		assert.Equal(t, State{Known: true, Gone: true}, p.Latest("a"))
	})
}

func TestStateOfANode(t *testing.T) {
	marked := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	tainted := func(key string, effect corev1.TaintEffect) corev1.Node {
		return corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: key, Value: "any", Effect: effect}}}}
	}
	ready := func(status corev1.ConditionStatus) corev1.Node {
		condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(marked)}
		return corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{condition}}}
	}

	for name, c := range map[string]struct {
		node corev1.Node
		want State
	}{
		"ready":                {node: ready(corev1.ConditionTrue)},
		"unready, but answers": {node: ready(corev1.ConditionFalse)},
		"silent":               {node: ready(corev1.ConditionUnknown), want: State{SilentSince: marked}},
		"Karpenter":            {node: tainted("karpenter.sh/disrupted", "NoSchedule"), want: State{Cordoned: true}},
		"the autoscaler":       {node: tainted("ToBeDeletedByClusterAutoscaler", "NoSchedule"), want: State{Cordoned: true}},
		"only a candidate":     {node: tainted("DeletionCandidateOfClusterAutoscaler", "PreferNoSchedule")},
		"a GPU node":           {node: tainted("nvidia.com/gpu", "NoSchedule")},
	} {
		c.want.Known = true
		assert.Equal(t, c.want, stateOf(&c.node), name)
	}
}
