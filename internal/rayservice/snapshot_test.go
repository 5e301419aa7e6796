package rayservice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func snapshotOf(generation int64, edits ...fixture.ServiceEdit) *snapshot {
	service := fixture.Service(edits...)
	service.Generation = generation
	service.Status.ObservedGeneration = generation

	s := newSnapshot(service, config.Default(), now)
	s.suffix = "fresh"
	return s
}

// madeFrom is a running cluster that was made from the spec with those edits, in generation 1.
func madeFrom(name string, edits ...fixture.ServiceEdit) *member {
	s := snapshotOf(1, edits...)
	cluster := s.newCluster(name)
	setPacked(cluster, rayv1.AnnotationServeConfig, s.serveConfig)

	head := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{rayv1.LabelServe: "true"}},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	return &member{
		RayCluster: cluster,
		head:       head,
		proxyURL:   "http://" + name + ":8000",
		readyPods:  1,
	}
}

// madeByKubeRay leaves a cluster with only the annotations that KubeRay gives it.
func madeByKubeRay(m *member) *member {
	m.Annotations = map[string]string{
		rayv1.AnnotationHashVersion: "v1.7.0",
		rayv1.AnnotationShapeHash:   "J2FQ5L0IS2OIGH7QMN8JI9QFPRUFT08H",
	}
	return m
}

func dashboardOf(name string) ray.Dashboard { return ray.Dashboard{URL: "http://" + name + ":8265"} }

// with makes the clusters the service's, each running what it is ordered to.
func (s *snapshot) with(active, pending *member) *snapshot {
	s.active = active
	s.service.Status.ActiveServiceStatus.RayClusterName = active.Name
	if pending != nil {
		s.pending = pending
		s.service.Status.PendingServiceStatus.RayClusterName = pending.Name
	}

	s.assignConfigs()
	for _, m := range s.members() {
		s.clusters = append(s.clusters, m.RayCluster)
		s.dashboards[m.Name] = dashboardOf(m.Name)
		m.report = raypoll.ServeReport{
			For:          desired.Digest(m.ordered),
			Applications: map[string]ray.Application{"hello": {Status: "RUNNING"}},
		}
	}
	return s
}

// midUpgrade is an incremental upgrade from "old" to "next" that last moved an hour ago. It has given "next" half
// of the capacity and 30% of the traffic.
func midUpgrade(edits ...fixture.ServiceEdit) *snapshot {
	incremental := fixture.Incremental(50, 10)
	s := snapshotOf(2, append([]fixture.ServiceEdit{incremental, fixture.Version("2")}, edits...)...)

	anHourAgo := metav1.NewTime(now.Add(-time.Hour))
	status := &s.service.Status
	status.Upgrade = &rayv1.ServiceUpgradeStatus{LastProgressTime: anHourAgo}
	status.ActiveServiceStatus = rayv1.ServeClusterStatus{
		TargetCapacity:       new(full),
		TrafficRoutedPercent: new(int32(70)),
	}
	status.PendingServiceStatus = rayv1.ServeClusterStatus{
		TargetCapacity:          new(int32(50)),
		TrafficRoutedPercent:    new(int32(30)),
		LastTrafficMigratedTime: &anHourAgo,
	}
	return s.with(madeFrom("old", incremental), madeFrom("next", incremental, fixture.Version("2")))
}

func TestPlanningLeavesTheSnapshotAsItIs(t *testing.T) {
	resize := fixture.OnCluster(fixture.Replicas(5), func(c *rayv1.RayCluster) {
		c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("more", 1))
	})
	suspend := func(s *rayv1.RayService) { s.Spec.Suspend = true }

	for name, observe := range map[string]func() *snapshot{
		"an edit in place": func() *snapshot { return snapshotOf(2, resize).with(madeFrom("old"), nil) },
		"an adoption":      func() *snapshot { return snapshotOf(2).with(madeByKubeRay(madeFrom("old")), nil) },
		"a suspension":     func() *snapshot { return snapshotOf(2, suspend).with(madeFrom("old"), nil) },
		"a promotion": func() *snapshot {
			return snapshotOf(2, fixture.Version("2")).with(madeFrom("old"), madeFrom("next", fixture.Version("2")))
		},
		"a missed deadline": func() *snapshot { return midUpgrade(fixture.Deadline(60)) },
	} {
		s := observe()
		planOrders(s)
		p := planService(s, nil)
		planService(s, cause.New("FailedToCreateService", "it is forbidden"))

		// A client writes the API server's answer into the objects that it sends.
		for _, edit := range p.edits {
			for i := range edit.after.Spec.WorkerGroupSpecs {
				*edit.after.Spec.WorkerGroupSpecs[i].Replicas = 99
			}
		}
		assert.Equal(t, observe(), s, name)
	}
}
