package rayservice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/nodes"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

var (
	open     = nodes.State{Known: true}
	cordoned = nodes.State{Known: true, Cordoned: true}

	faultTolerant = fixture.OnCluster(func(c *rayv1.RayCluster) {
		c.Spec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{RedisAddress: "redis:6379"}
	})
)

// withFailover is a service whose cluster "old" serves, with its head on a node in that state.
func withFailover(node nodes.State, edits ...fixture.ServiceEdit) *snapshot {
	edits = append(edits, fixture.Failover)
	s := snapshotOf(1, edits...).with(madeFrom("old", edits...), nil)
	s.active.head.Spec.NodeName = "a"
	s.active.node = node
	s.endpoints["s"] = 1
	return s
}

// midFailover has stored a failover for that reason. Serve has not answered on the cluster "next".
func midFailover(reason string, node nodes.State, edits ...fixture.ServiceEdit) *snapshot {
	edits = append(edits, fixture.Failover)
	s := snapshotOf(1, edits...).with(madeFrom("old", edits...), madeFrom("next", edits...))
	s.active.head.Spec.NodeName = "a"
	s.active.node = node
	s.pending.node = open
	s.pending.report = raypoll.ServeReport{}

	s.service.Status.Upgrade = &rayv1.ServiceUpgradeStatus{LastProgressTime: metav1.NewTime(now.Add(-time.Hour))}
	s.store(rayv1.ConditionFailoverInProgress, reason)
	return s
}

func (s *snapshot) store(kind, reason string) {
	meta.SetStatusCondition(&s.service.Status.Conditions, metav1.Condition{
		Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: s.service.Generation,
	})
}

func (m *member) says(reason, message string) {
	m.Status.Conditions = []metav1.Condition{
		{Type: rayv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message},
	}
}

func (m *member) hasNoRoom() {
	m.head.Status = corev1.PodStatus{Phase: corev1.PodPending}
	m.readyPods = 0
	m.says("Unschedulable", "0/3 nodes are available")
}

func (m *member) loseNode() {
	m.head.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse},
		{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
	}
	m.says("NodeLost", "its node has stopped answering")
}

func clustersIn(p *plan) [2]string {
	return [2]string{p.activeStatus().RayClusterName, p.pendingStatus().RayClusterName}
}

func reasonOf(p *plan, kind string) string {
	if why := causeIfTrue(p.status, kind); why != nil {
		return why.Reason
	}
	return ""
}

// held tells whether a member's head is held once the plan is carried out.
func held(p *plan, m *member) bool {
	cluster := m.RayCluster
	for _, edit := range p.edits {
		if edit.after.Name == m.Name {
			cluster = edit.after
		}
	}
	return cluster.Annotations[rayv1.AnnotationHeadHeld] == "true"
}

func TestWhatStartsAFailover(t *testing.T) {
	replaceHead := func(s *snapshot) {
		s.service.Status.ActiveServiceStatus.RayClusterStatus.Head.PodIP = "127.0.0.2"
		s.active.head.Status = corev1.PodStatus{Phase: corev1.PodPending}
	}
	cordon := func(s *snapshot) { s.active.node = cordoned }
	deleteHead := func(s *snapshot) { s.active.head = nil }
	loseNode := func(s *snapshot) { s.active.loseNode() }

	for name, c := range map[string]struct {
		spec   fixture.ServiceEdit
		happen func(*snapshot)
		want   string
	}{
		"nothing":                      {happen: func(*snapshot) {}},
		"a cordon":                     {happen: cordon, want: "NodeCordoned"},
		"a cordon, with no upgrades":   {spec: fixture.Strategy("None"), happen: cordon, want: "NodeCordoned"},
		"a lost node":                  {happen: loseNode, want: "HeadLost"},
		"a deleted node":               {happen: func(s *snapshot) { s.active.node.Gone = true }, want: "HeadLost"},
		"a deleted head":               {happen: deleteHead, want: "HeadLost"},
		"a head replaced already":      {happen: replaceHead, want: "HeadLost"},
		"a failing probe":              {happen: func(s *snapshot) { s.active.head.Status.Conditions = nil }},
		"fault tolerance, a lost node": {spec: faultTolerant, happen: loseNode, want: "HeadLost"},
		"fault tolerance, a deletion":  {spec: faultTolerant, happen: deleteHead},
		"a lost node, with no right": {want: "HeadLost", happen: func(s *snapshot) {
			s.active.node = nodes.State{Forbidden: true}
			loseNode(s)
		}},
		"a cluster that Kueue has suspended": {happen: func(s *snapshot) {
			s.active.Spec.Suspend = new(true)
			deleteHead(s)
		}},
		"a cordon, after an abandoned upgrade": {want: "NodeCordoned", happen: func(s *snapshot) {
			s.active.changes = []string{"image"}
			s.store(rayv1.ConditionUpgradeFailed, "ProgressDeadlineExceeded")
			cordon(s)
		}},
		"no failover in the spec": {happen: func(s *snapshot) {
			s.service.Spec.Failover = nil
			loseNode(s)
		}},
	} {
		s := withFailover(open)
		if c.spec != nil {
			s = withFailover(open, c.spec)
		}
		require.Empty(t, s.faults, name)
		c.happen(s)

		p := planService(s, nil)
		assert.Equal(t, c.want, reasonOf(p, rayv1.ConditionFailoverInProgress), name)
		assert.Equal(t, c.want != "", p.pendingStatus().RayClusterName == "s-fresh", name)
		if c.want != "" {
			assert.Equal(t, c.want, p.status.Reason, name)
		}
	}
}

func TestHowAFailoverGoesOn(t *testing.T) {
	serves := func(s *snapshot) { s.pending.report = s.active.report }
	switched := func(s *snapshot) { s.services = []*corev1.Service{s.build.ServeService(s.pending.RayCluster)} }
	waits := [2]string{"old", "next"}
	dropped := [2]string{"old", ""}
	promoted := [2]string{"next", ""}

	for name, c := range map[string]struct {
		stored string
		node   nodes.State
		happen func(*snapshot)
		want   [2]string
	}{
		"the new cluster starts":     {stored: "NodeCordoned", node: cordoned, want: waits},
		"the new cluster serves":     {stored: "NodeCordoned", node: cordoned, happen: serves, want: promoted},
		"an uncordon":                {stored: "NodeCordoned", node: open, want: dropped},
		"an uncordon after a switch": {stored: "NodeCordoned", node: open, happen: switched, want: promoted},
		"the operator restarts":      {stored: "NodeCordoned", want: waits},
		"the old cluster has healed": {stored: "HeadLost", node: open, want: dropped},
		"the old cluster has a new head, which does not serve yet": {stored: "HeadLost", node: open, want: waits,
			happen: func(s *snapshot) { s.active.report.Applications = nil }},
		"an edit after a switch": {stored: "HeadLost", node: open, want: promoted,
			happen: func(s *snapshot) {
				switched(s)
				s.pending.changes = []string{"image"}
			}},
		"the new head's node is cordoned": {stored: "NodeCordoned", node: cordoned, want: dropped,
			happen: func(s *snapshot) { s.pending.node = cordoned }},
		"the new head's node is lost": {stored: "NodeCordoned", node: cordoned, want: dropped,
			happen: func(s *snapshot) { s.pending.loseNode() }},
		"a second new head is misplaced": {stored: "NodeCordoned", node: cordoned, want: waits,
			happen: func(s *snapshot) {
				s.pending.node = cordoned
				s.clusters = append(s.clusters, madeFrom("earlier").RayCluster)
			}},
	} {
		for _, strategy := range []rayv1.RayServiceUpgradeType{"NewCluster", "None"} {
			s := midFailover(c.stored, c.node, fixture.Strategy(strategy))
			if c.happen != nil {
				c.happen(s)
			}
			p := planService(s, nil)
			assert.Equal(t, c.want, clustersIn(p), "%s, under %s", name, strategy)
			if c.want == promoted {
				assert.Empty(t, reasonOf(p, rayv1.ConditionFailoverInProgress), name)
			}
		}
	}
}

func TestUncordonCancelsNoUpgrade(t *testing.T) {
	s := midFailover("NodeCordoned", open)
	s.active.changes = []string{"image"}
	assert.Equal(t, [2]string{"old", "next"}, clustersIn(planService(s, nil)))
}

func TestStatusSaysWhyADrainIsHeldPastTheDeadline(t *testing.T) {
	s := midFailover("NodeCordoned", cordoned, fixture.Deadline(60))
	s.pending.hasNoRoom()

	p := planService(s, nil)
	assert.Equal(t, [2]string{"old", "next"}, clustersIn(p))
	assert.True(t, held(p, s.active))
	assert.Equal(t, "Unschedulable", p.status.Reason)
	assert.Equal(t, "Node a is cordoned, and its drain is held until a new cluster has taken over: "+
		"RayCluster next: 0/3 nodes are available", p.status.Message)
}

func TestHeadIsHeldOnlyWhileACordonWouldEndTheHold(t *testing.T) {
	for name, c := range map[string]struct {
		node          nodes.State
		turnedOff     bool
		before, after bool
	}{
		"the node is read":     {node: open, after: true},
		"it is not read yet":   {},
		"the operator restart": {before: true, after: true},
		"the right is gone":    {node: nodes.State{Forbidden: true}, before: true},
		"failover is off":      {turnedOff: true, before: true},
	} {
		s := withFailover(c.node)
		if c.before {
			s.active.Annotations[rayv1.AnnotationHeadHeld] = "true"
		}
		if c.turnedOff {
			s.service.Spec.Failover = nil
		}
		assert.Equal(t, c.after, held(planService(s, nil), s.active), name)
	}

	s := midFailover("NodeCordoned", cordoned)
	assert.True(t, held(planService(s, nil), s.pending))
	s.pending.Annotations[rayv1.AnnotationHeadHeld] = "true"
	s.pending.node = cordoned
	assert.True(t, held(planService(s, nil), s.pending), "a lagging cache may not show that it has taken over")
}

func TestMissingRightIsReportedThroughARestart(t *testing.T) {
	s := withFailover(nodes.State{Forbidden: true})
	stored := planService(s, nil).status
	assert.Equal(t, "NodesNotReadable", stored.Reason)
	assert.Contains(t, stored.Message, "readNodes=true")
	assert.True(t, meta.IsStatusConditionTrue(stored.Conditions, rayv1.ConditionReady))

	s.service.Status = *stored
	s.active.node = nodes.State{}
	assert.Equal(t, stored, planService(s, nil).status)
	s.active.node = open
	assert.Equal(t, "Serving", planService(s, nil).status.Reason)
}

func TestLostClusterMakesRoomOnlyIfNothingIsLostWithIt(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*snapshot)
		deleted bool
	}{
		"neither has room":      {change: func(*snapshot) {}, deleted: true},
		"a worker still serves": {change: func(s *snapshot) { s.active.readyPods = 1 }},
		"it is healing":         {change: func(s *snapshot) { s.active.says("Starting", "") }},
		"the new one has room":  {change: func(s *snapshot) { s.pending.says("Starting", "") }},
		"the image has changed": {change: func(s *snapshot) { s.active.changes = []string{"image"} }},
		"the config is another": {change: func(s *snapshot) { s.serveConfig = "{}" }},
	} {
		s := midFailover("HeadLost", open)
		s.active.hasNoRoom()
		s.pending.hasNoRoom()
		c.change(s)
		assert.Equal(t, c.deleted, len(planService(s, nil).remove) == 1, name)
	}
}

func TestIncrementalServiceLeavesALostHeadInOneStep(t *testing.T) {
	s := midUpgrade(fixture.Failover)
	s.active.loseNode()
	s.service.Status = *planService(s, nil).status
	assert.Equal(t, new(full), s.service.Status.PendingServiceStatus.TargetCapacity)
	assert.Equal(t, new(int32(30)), s.service.Status.PendingServiceStatus.TrafficRoutedPercent)

	p := planService(s, nil)
	assert.Equal(t, new(full), p.pendingStatus().TrafficRoutedPercent)
	assert.Equal(t, new(int32(0)), p.activeStatus().TrafficRoutedPercent)
}

func TestIncrementalUpgradeWithTrafficOnTheNewCluster(t *testing.T) {
	s := midUpgrade(fixture.Failover)
	s.pending.node = cordoned
	p := planService(s, nil)
	assert.Equal(t, [2]string{"old", "next"}, clustersIn(p))
	assert.True(t, held(p, s.pending))

	s.pending.loseNode()
	assert.Equal(t, "HeadLost", reasonOf(planService(s, nil), rayv1.ConditionRollbackInProgress))
}
