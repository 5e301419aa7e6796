package raycluster

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func madeWith(hosts int) podEdit {
	return func(pod *corev1.Pod) { pod.Annotations[rayv1.AnnotationNumOfHosts] = strconv.Itoa(hosts) }
}

func unrecorded(pod *corev1.Pod) { delete(pod.Annotations, rayv1.AnnotationNumOfHosts) }

func unindexed(pod *corev1.Pod) { delete(pod.Labels, rayv1.LabelReplicaIndex) }

// headAnd gives a head, and workers that all have one edit.
func headAnd(edit podEdit, workers ...string) pods {
	sketches := pods{pod("h")}
	for _, name := range workers {
		sketches = append(sketches, pod(name, edit))
	}
	return sketches
}

func TestEditOfNumOfHosts(t *testing.T) {
	one, three := fixture.Hosts(1), fixture.Hosts(3)
	pairs := headAnd(madeWith(2), "w0.0", "w0.1", "w1.0", "w1.1")
	autoscaler := fixture.Autoscaler("")
	for name, test := range map[string]struct {
		spec edits
		pods pods
		want string
	}{
		"more hosts":       {spec: edits{three}, pods: pairs},
		"fewer hosts":      {spec: edits{one}, pods: pairs},
		"from single pods": {spec: edits{three}, pods: headAnd(madeWith(1), "w0", "w1")},
		"scaled up":        {spec: edits{three, fixture.Replicas(3)}, pods: pairs, want: "+w2.0 +w2.1 +w2.2"},
		"scaled down":      {spec: edits{one, fixture.Replicas(1)}, pods: pairs, want: "-w1.0 -w1.1"},
		"a lost host":      {spec: edits{one}, pods: pairs[:4], want: "-w1.0 +w1"},
		"rolling":          {spec: edits{three, fixture.Rolling("1", "0")}, pods: pairs, want: "-w0.0 -w0.1 +w0.0 +w0.1 +w0.2"},
		"surge":            {spec: edits{one, fixture.Rolling("0", "1")}, pods: pairs, want: "+w2"},
		"Recreate":         {spec: edits{three, fixture.Recreate}, pods: pairs, want: "-h -w0.0 -w0.1 -w1.0 -w1.1"},

		"the autoscaler has counted the pods": {spec: edits{one, autoscaler, fixture.Replicas(4)}, pods: pairs},
		"the autoscaler wants one more":       {spec: edits{one, autoscaler, fixture.Replicas(5)}, pods: pairs, want: "+w2"},
		"rolling under the autoscaler":        {spec: edits{one, autoscaler, fixture.Rolling("1", "0")}, pods: pairs, want: "-w0.0 -w0.1 +w0"},
	} {
		s := scene(append(edits{fixture.Replicas(2)}, test.spec...), test.pods)
		plan := planPods(s)
		assert.Equal(t, test.want, actions(plan), name)

		status := summarize(s, plan.failures)
		assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionPodsOutdated), name)
		if test.want == "" {
			assert.True(t, meta.IsStatusConditionTrue(status.Conditions, rayv1.ConditionReady), name)
		}
	}
}

func TestWorkersWithoutARecordOfTheirHosts(t *testing.T) {
	edited := func(c *rayv1.RayCluster) {
		c.Generation++
		withCondition(rayv1.ConditionReady)(c)
	}
	staleUnderKubeRay := func(c *rayv1.RayCluster) {
		c.Generation++
		c.Status.DesiredWorkerReplicas = 2
	}
	unlabelled := func(pod *corev1.Pod) {
		unrecorded(pod)
		unindexed(pod)
	}
	two, three := fixture.Hosts(2), fixture.Hosts(3)
	pair := headAnd(unrecorded, "w0.0", "w0.1")
	for name, test := range map[string]struct {
		spec edits
		pods pods
		// record is what the first worker is stamped with.
		want, record string
	}{
		"a single pod is not written to": {pods: headAnd(unrecorded, "w0")},
		"a pod without labels":           {pods: headAnd(unlabelled, "w0"), want: "~w0", record: "1"},
		"a whole replica":                {spec: edits{two}, pods: pair, want: "~w0.0 ~w0.1", record: "2"},
		"edited to more":                 {spec: edits{three, edited}, pods: pair, want: "~w0.0 ~w0.1", record: "2"},
		"edited to one":                  {spec: edits{edited}, pods: pair, want: "~w0.0 ~w0.1", record: "2"},
		"edited from one":                {spec: edits{two, edited}, pods: headAnd(unrecorded, "w0"), want: "~w0", record: "1"},
		"the record is not cached yet": {
			spec: edits{three, withCondition(rayv1.ConditionPodsOutdated)}, pods: pair, want: "~w0.0 ~w0.1", record: "2",
		},
		"the last host was lost": {
			spec: edits{three}, pods: pair, want: "~w0.0 ~w0.1 -w0.0 -w0.1 +w0.0 +w0.1 +w0.2", record: "3",
		},
		"another host was lost, and the spec edited": {
			spec: edits{two, edited}, pods: headAnd(unrecorded, "w0.0", "w0.2"), want: "~w0.0 ~w0.2 -w0.0 -w0.2 +w0.0 +w0.1", record: "3",
		},
		"an earlier release paired single pods": {
			spec: edits{two, fixture.Recreate}, pods: headAnd(unrecorded, "w0", "w1"), want: "~w0 ~w1", record: "2",
		},
		"KubeRay split a replica": {
			spec: edits{fixture.Replicas(2), fixture.Recreate, staleUnderKubeRay}, pods: pair, want: "~w0.0 ~w0.1", record: "1",
		},
	} {
		s := scene(test.spec, test.pods)
		assert.Equal(t, test.want, actions(planPods(s)), name)
		assert.Equal(t, test.record, s.missingStamps(s.workers["small"][0])[rayv1.AnnotationNumOfHosts], name)
	}
}

func TestRecordingHostsKeepsAPodOutdated(t *testing.T) {
	s := scene(edits{fixture.Hosts(2)}, pods{pod("h"), pod("w0.0", unrecorded, stale), pod("w0.1", unrecorded, stale)})
	assert.Equal(t, map[string]string{rayv1.AnnotationNumOfHosts: "2"}, s.missingStamps(s.workers["small"][0]))
}

func TestUnfinishedReplicaIsNotCompletedAfterAnEditOfItsSize(t *testing.T) {
	s := scene(edits{fixture.Hosts(2)}, headAnd(madeWith(3), "w0.0"))
	s.unfinished = s.stillUnfinished(s.unfinished.Insert("r0"))
	assert.Equal(t, "-w0.0 +w0.0 +w0.1", actions(planPods(s)))
}

func TestGangAsksForNoMorePodsThanThereWillBe(t *testing.T) {
	for hosts, want := range map[int32]int64{1: 1 + 2, 3: 1 + 2 + 3} {
		s := scene(edits{fixture.Replicas(2), fixture.Hosts(hosts)}, headAnd(madeWith(2), "w0.0", "w0.1"))
		s.builder.Config.BatchScheduler = config.Volcano
		gang := withChildren(s).wantedWith(children.Gang)[0].Object.(*unstructured.Unstructured)
		members, _, _ := unstructured.NestedInt64(gang.Object, "spec", "minMember")
		assert.Equal(t, want, members, "%d hosts", hosts)
	}
}
