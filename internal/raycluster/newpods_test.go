package raycluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
)

// nursery makes the pods of one group, on a clock of its own.
type nursery struct {
	newPods
	now  time.Time
	made int
}

func (n *nursery) create() *corev1.Pod {
	n.made++
	n.now = n.now.Add(time.Millisecond)
	name := fmt.Sprint("pod-", n.made)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name:   name,
		UID:    types.UID(name),
		Labels: map[string]string{rayv1.LabelGroup: "small"},
	}}
	n.follow(pod, n.now)
	n.confirm(pod)
	return pod
}

// see reviews a pod some time later, and gives the delay that this causes.
func (n *nursery) see(name string, pod *corev1.Pod, later time.Duration) time.Duration {
	n.now = n.now.Add(later)
	if why := n.review(types.NamespacedName{Name: name}, n.byName[name], pod, n.now); why == nil {
		return 0
	}
	return n.delay(createWorkersTask("small"))
}

func (n *nursery) loseNext(after time.Duration) time.Duration {
	return n.see(n.create().Name, nil, after)
}

func TestTheDelayGrowsWithEachRoundOfLostPods(t *testing.T) {
	n := &nursery{}
	var seconds []float64
	for range 10 {
		seconds = append(seconds, n.loseNext(time.Second).Seconds())
	}
	assert.Equal(t, []float64{0, 1, 2, 4, 8, 16, 32, 64, 120, 120}, seconds)

	survivor := n.create()
	assert.Zero(t, n.see(survivor.Name, survivor, 10*time.Second))
	assert.Zero(t, n.loseNext(time.Second), "a pod that has lived ends the run")
	assert.Empty(t, n.byName)
}

func TestPodsThatAreLostTogetherOrLateCauseNoDelay(t *testing.T) {
	n := &nursery{}
	for _, pod := range []*corev1.Pod{n.create(), n.create(), n.create()} {
		assert.Zero(t, n.see(pod.Name, nil, time.Second))
	}
	for range 3 {
		assert.Zero(t, n.loseNext(11*time.Second))
	}
}

func TestAPodThatAPersonRelabelsOnceIsNotDeleted(t *testing.T) {
	n := &nursery{}
	relabelNext := func() {
		pod := n.create()
		pod.Labels = nil
		n.see(pod.Name, pod, time.Second)
	}
	relabelNext()
	assert.Empty(t, n.discards)
	relabelNext()
	assert.Len(t, n.discards, 2)
}

func TestALongAnnotationThatTheCacheShortensIsNoChange(t *testing.T) {
	pod := &corev1.Pod{}
	pod.Annotations = map[string]string{rayv1.AnnotationFaultTolerance: strings.Repeat("x", 100_000)}
	assert.Empty(t, markedPartsOf(caching.TrimPodMetadata(pod)).changedIn(caching.TrimPod(pod)))
}
