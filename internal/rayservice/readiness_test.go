package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/test/fixture"
)

// loseHead leaves a cluster without a ready head, for a reason that its Ready condition gives.
func loseHead(m *member, reason string) {
	m.head = nil
	m.Status.Conditions = []metav1.Condition{{
		Type:    rayv1.ConditionReady,
		Status:  metav1.ConditionFalse,
		Reason:  reason,
		Message: "the cluster's own words",
	}}
}

func warningsOf(p *plan) []string {
	var warnings []string
	for _, e := range p.events {
		if e.warning {
			warnings = append(warnings, e.reason)
		}
	}
	return warnings
}

func TestActiveClusterWithoutAHeadDegradesTheService(t *testing.T) {
	for clusterReason, serviceReason := range map[string]string{
		"Starting":              "HeadNotReady",
		"WaitingForCertificate": "HeadNotReady",
		"HeadPodTerminating":    "HeadPodTerminating",
		"CrashLoopBackOff":      "CrashLoopBackOff",
		"Suspended":             "Suspended",
	} {
		s := snapshotOf(1).with(madeFrom("old"), nil)
		s.endpoints[s.service.Name] = 1 // a worker still serves
		loseHead(s.active, clusterReason)

		p := planService(s, nil)
		want := cause.New(serviceReason, "RayCluster old: the cluster's own words")
		assert.Equal(t, want, causeIfTrue(p.status, rayv1.ConditionDegraded), clusterReason)
		assert.Equal(t, want, cause.New(p.status.Reason, p.status.Message), clusterReason)
		assert.Equal(t, []string{serviceReason}, warningsOf(p), clusterReason)
	}
}

func TestPendingClusterWithoutAHeadShowsInStatus(t *testing.T) {
	for reason, warnings := range map[string][]string{
		"WaitingForCertificate": nil,
		"HeadPodTerminating":    {"HeadPodTerminating"},
		"CrashLoopBackOff":      {"CrashLoopBackOff"},
	} {
		s := snapshotOf(2, fixture.Version("2")).with(madeFrom("old"), madeFrom("next", fixture.Version("2")))
		loseHead(s.pending, reason)

		p := planService(s, nil)
		assert.Equal(t, reason, p.status.Reason)
		assert.Equal(t, "RayCluster next: the cluster's own words", p.status.Message)
		assert.Equal(t, warnings, warningsOf(p), reason)
	}
}

func TestRollbackLeavesAFailingClusterWithoutWaitingForReplicas(t *testing.T) {
	for reason, trafficLeft := range map[string]int32{
		"Starting":           30,
		"HeadPodTerminating": 0,
		"CrashLoopBackOff":   0,
	} {
		s := midUpgrade(fixture.Version("3"))
		s.active.report.Applications["hello"] = ray.Application{Status: "DEPLOYING"}
		loseHead(s.pending, reason)

		s.service.Status = *planService(s, nil).status
		status := planService(s, nil).status
		assert.Equal(t, trafficLeft, *status.PendingServiceStatus.TrafficRoutedPercent, reason)
	}
}
