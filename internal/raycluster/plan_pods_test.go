package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestPlan(t *testing.T) {
	h, w0, w1 := pod("h"), pod("w0"), pod("w1")
	autoscaler, two, hosts := fixture.Autoscaler(""), fixture.Replicas(2), fixture.Hosts(2)
	toDelete := func(names ...string) fixture.Edit {
		return func(c *rayv1.RayCluster) { fixture.Workers(c).ScaleStrategy.WorkersToDelete = names }
	}
	badGroup := func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("bad", 1))
		c.Spec.WorkerGroupSpecs[1].NumOfHosts = 0
	}
	badHead := func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.ServiceType = "bad" }
	noHeadRestart := func(c *rayv1.RayCluster) {
		c.Annotations = map[string]string{rayv1.AnnotationDisableHeadRestart: "true"}
	}

	for name, test := range map[string]struct {
		spec edits
		pods pods
		want string
	}{
		"new cluster":                   {edits{two}, nil, "+h +w0 +w1"},
		"settled":                       {nil, pods{h, w0}, ""},
		"lowest free index":             {edits{fixture.Replicas(3)}, pods{h, w1}, "+w0 +w2"},
		"clamped up":                    {edits{func(c *rayv1.RayCluster) { fixture.Workers(c).MinReplicas = new(int32(2)) }}, pods{h, w0}, "+w1"},
		"clamped down":                  {edits{two, func(c *rayv1.RayCluster) { fixture.Workers(c).MaxReplicas = new(int32(1)) }}, pods{h, w0}, ""},
		"highest index goes":            {nil, pods{h, w0, w1}, "-w1"},
		"pending goes before unready":   {edits{two}, pods{h, pod("w0", pending), pod("w1", unready), pod("w2")}, "-w0"},
		"unready goes before ready":     {nil, pods{h, pod("w0", unready), w1}, "-w0"},
		"autoscaler's surplus stays":    {edits{autoscaler}, pods{h, w0, w1}, ""},
		"autoscaler names its victim":   {edits{autoscaler, toDelete("w0", "h", "unknown")}, pods{h, w0, w1}, "-w0"},
		"named pod is replaced":         {edits{toDelete("w0")}, pods{h, w0}, "-w0 +w0"},
		"terminating worker":            {nil, pods{h, pod("w0", deleted)}, "+w0"},
		"failed worker":                 {nil, pods{h, pod("w0", failed)}, "-w0 +w0"},
		"Ray gone, sidecar running":     {nil, pods{h, pod("w0", rayExited(corev1.RestartPolicyNever))}, "-w0 +w0"},
		"kubelet restarts Ray":          {nil, pods{h, pod("w0", rayExited(corev1.RestartPolicyAlways))}, ""},
		"removed group":                 {nil, pods{h, w0, pod("w1", ofRemovedGroup)}, "-w1"},
		"suspended group":               {edits{func(c *rayv1.RayCluster) { fixture.Workers(c).Suspend = new(true) }}, pods{h, w0}, "-w0"},
		"failed head":                   {edits{two}, pods{pod("h", failed), w0}, "-h"},
		"terminating head is awaited":   {edits{two}, pods{pod("h", deleted), w0}, ""},
		"ended head is not awaited":     {nil, pods{pod("h", deleted, failed), w0}, "+h"},
		"two heads":                     {edits{two}, pods{h, pod("h2"), w0}, ""},
		"namesake's leftovers":          {nil, pods{pod("h", namesakes), pod("w0", namesakes)}, "+h +w0"},
		"namesake's head shutting down": {nil, pods{pod("h", namesakes, deleted)}, ""},
		"stranger's head":               {nil, pods{pod("h", strangers)}, ""},
		"head restart off, at first":    {edits{noHeadRestart}, nil, "+h +w0"},
		"head restart off, provisioned": {edits{noHeadRestart, withCondition(rayv1.ConditionProvisioned)}, pods{pod("w0", failed)}, ""},

		"hosts are created together": {edits{hosts}, pods{h}, "+w0.0 +w0.1"},
		"lost host":                  {edits{hosts}, pods{h, pod("w0.0"), pod("w0.1", deleted)}, "-w0.0 +w0.0 +w0.1"},
		"failed host":                {edits{hosts}, pods{h, pod("w0.0"), pod("w0.1", failed)}, "-w0.0 -w0.1 +w0.0 +w0.1"},
		"named host":                 {edits{hosts, toDelete("w0.1")}, pods{h, pod("w0.0"), pod("w0.1"), pod("w1.0"), pod("w1.1")}, "-w0.0 -w0.1"},
		"whole replica scales down":  {edits{hosts}, pods{h, pod("w0.0"), pod("w0.1"), pod("w1.0"), pod("w1.1")}, "-w1.0 -w1.1"},
		"hosts without a name count": {edits{hosts}, pods{h, w0, w1}, ""},

		"born suspended":             {edits{fixture.Suspend(true)}, nil, ""},
		"suspension is stored first": {edits{fixture.Suspend(true)}, pods{h, w0}, ""},
		"suspension completes":       {edits{withCondition(rayv1.ConditionSuspending)}, pods{h, w0}, "-h -w0"},
		"field removed":              {edits{withCondition(rayv1.ConditionSuspended)}, nil, "+h +w0"},

		"outdated pods stay":          {nil, pods{pod("h", stale), pod("w0", stale)}, ""},
		"Recreate: outdated go last":  {edits{fixture.Recreate}, pods{pod("h", stale), w0}, "-w0 -h"},
		"Recreate: judged by workers": {edits{fixture.Recreate}, pods{h, pod("w0", stale)}, "-h -w0"},
		"adoption: workers first":     {edits{fixture.Recreate}, pods{pod("h", unstamped), pod("w0", stale)}, "~w0"},
		"adoption: head last":         {edits{fixture.Recreate}, pods{pod("h", unstamped), w0}, "~h"},

		"invalid and new":           {edits{badGroup}, nil, ""},
		"invalid: nothing is taken": {edits{badGroup, fixture.Recreate, toDelete("w0")}, pods{pod("h", stale), w0, w1, pod("w2", ofRemovedGroup)}, ""},
		"invalid: the rest heals":   {edits{badGroup}, pods{pod("w0", failed)}, "-w0 +h +w0"},
		"invalid head":              {edits{badHead, two}, pods{h, w0}, ""},
		"invalid: still suspends":   {edits{badHead, withCondition(rayv1.ConditionSuspending)}, pods{h}, "-h"},
	} {
		assert.Equal(t, test.want, actions(planPods(scene(test.spec, test.pods))), name)
	}
}

func TestPlanFollowsTheOperatorsSettings(t *testing.T) {
	s := scene(edits{fixture.Autoscaler("")}, pods{pod("h"), pod("w0"), pod("w1")})
	s.builder.Config.RandomPodDelete = true
	assert.Equal(t, "-w1", actions(planPods(s)))

	s = scene(edits{fixture.Hosts(2)}, pods{pod("h"), pod("w0")})
	s.builder.Config.Gates[config.GateMultiHostIndexing] = false
	assert.Equal(t, "+w1", actions(planPods(s)))
}

func TestPlanIsBounded(t *testing.T) {
	plan := planPods(scene(edits{func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs[0] = fixture.Group("huge", 50000) }}, nil))
	assert.Len(t, plan.creations[0].replicas, podsPerPass)
	assert.Equal(t, now, plan.alarm.Next)
}

func TestRefusedCreationWaitsAndThenCompletesTheReplica(t *testing.T) {
	s := scene(edits{fixture.Hosts(2)}, pods{pod("h"), pod("w0.0")})
	s.unfinished.Insert("r0")
	s.refusals[createWorkersTask("small")] = backoff.Refusal{RetryAt: now.Add(time.Second)}
	assert.Empty(t, actions(planPods(s)))
	s.now = planPods(s).alarm.Next
	assert.Equal(t, "+w0.1", actions(planPods(s)))
}

func TestBackOff(t *testing.T) {
	for name, test := range map[string]struct {
		count     int32
		recordAge time.Duration
		pod       podSketch
		wantWait  time.Duration
		wantCount int32
	}{
		"first failure":           {0, 0, pod("w0", failed, aged(0)), 0, 1},
		"replacement fails":       {1, time.Second, pod("w0", failed, aged(time.Second)), 2 * time.Second, 1},
		"its wait is over":        {1, 3 * time.Second, pod("w0", failed, aged(3*time.Second)), 0, 2},
		"the delay is capped":     {50, time.Minute, pod("w0", failed, aged(time.Minute)), 4 * time.Minute, 50},
		"old pod, such as a spot": {5, time.Second, pod("w0", failed), 0, 5},
		"the spec was corrected":  {5, time.Second, pod("w0", failed, stale, aged(0)), 0, 1},
		"the record has expired":  {5, failureMemory, pod("w0", failed, aged(0)), 0, 1},
	} {
		s := scene(nil, pods{pod("h"), test.pod})
		if test.count > 0 {
			record := &rayv1.PodFailure{Count: test.count, Time: metav1.NewTime(now.Add(-test.recordAge))}
			s.cluster.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", LastFailure: record}}
		}
		plan := planPods(s)
		assert.Equal(t, test.wantCount, plan.failures["small"].Count, name)
		if test.wantWait == 0 {
			assert.Equal(t, "-w0 +w0", actions(plan), name)
		} else {
			assert.Empty(t, actions(plan), name)
			assert.Equal(t, now.Add(test.wantWait), plan.alarm.Next, name)
		}
	}
}
