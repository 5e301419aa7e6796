package rayservice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestWhichConfigEachClusterIsOrdered(t *testing.T) {
	newApp := fixture.Application("other:app")
	newShape := fixture.Version("2")
	noUpgrades := fixture.Strategy(rayv1.ServiceUpgradeNone)
	setConfig := func(text string) fixture.ServiceEdit {
		return func(s *rayv1.RayService) { s.Spec.ServeConfigV2 = text }
	}

	for name, test := range map[string]struct {
		edits   []fixture.ServiceEdit
		pending *member
		want    map[string]string
	}{
		"a new config goes to the active cluster": {
			edits: []fixture.ServiceEdit{newApp},
			want:  map[string]string{"old": "other:app"},
		},
		"an outdated cluster keeps its config": {
			edits: []fixture.ServiceEdit{newApp, newShape},
			want:  map[string]string{"old": "hello:app"},
		},
		"in an upgrade only the pending cluster gets the new config": {
			edits:   []fixture.ServiceEdit{newApp, newShape},
			pending: madeFrom("next", newShape),
			want:    map[string]string{"old": "hello:app", "next": "other:app"},
		},
		"without upgrades an outdated cluster gets the new config": {
			edits: []fixture.ServiceEdit{newApp, newShape, noUpgrades},
			want:  map[string]string{"old": "other:app"},
		},
		"a spec with a fault changes no config": {
			edits: []fixture.ServiceEdit{setConfig("- a")},
			want:  map[string]string{"old": "hello:app"},
		},
		"an empty config changes none": {
			edits: []fixture.ServiceEdit{setConfig("")},
			want:  map[string]string{"old": "hello:app"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			orders := planOrders(snapshotOf(2, test.edits...).with(madeFrom("old"), test.pending))
			assert.Len(t, orders, len(test.want))
			for cluster, application := range test.want {
				assert.Equal(t, dashboardOf(cluster), orders[cluster].Dashboard)
				assert.Contains(t, orders[cluster].Config, application)
				assert.Contains(t, orders[cluster].Fallback, "hello:app")
				assert.Empty(t, orders[cluster].Farewell)
			}
		})
	}
}

func TestOrderHasTheStoredCapacityAndReceipt(t *testing.T) {
	s := midUpgrade()
	s.pending.Annotations[rayv1.AnnotationServeReceipt] = "stored"

	order := planOrders(s)["next"]
	assert.Contains(t, order.Config, `"target_capacity":50`)
	assert.Contains(t, order.Fallback, `"target_capacity":50`)
	assert.Equal(t, "stored", order.Receipt)
}

func TestProxyIsProbedUnlessTheHeadIsExcluded(t *testing.T) {
	s := snapshotOf(1).with(madeFrom("old"), nil)
	assert.Equal(t, "http://old:8000", planOrders(s)["old"].ProxyURL)

	s.service.Spec.ExcludeHeadPodFromServeSvc = true
	assert.Empty(t, planOrders(s)["old"].ProxyURL)
}

func TestUnreachableClusterGetsNoOrder(t *testing.T) {
	s := snapshotOf(1).with(madeFrom("old"), nil)
	delete(s.dashboards, "old")
	assert.Empty(t, planOrders(s))
}

func TestWhichClusterGetsAFarewell(t *testing.T) {
	replaced := func() (*snapshot, *rayv1.RayCluster) {
		old := madeFrom("old").RayCluster
		old.Annotations[rayv1.AnnotationRetiredAt] = now.Format(time.RFC3339Nano)
		s := snapshotOf(1).with(madeFrom("active"), nil)
		s.clusters = append(s.clusters, old)
		s.dashboards["old"] = dashboardOf("old")
		return s, old
	}

	s, _ := replaced()
	farewell := raypoll.ServeOrder{Dashboard: dashboardOf("old"), Farewell: desired.DisconnectRequest()}
	assert.Equal(t, farewell, planOrders(s)["old"])

	for name, exempt := range map[string]func(*snapshot, *rayv1.RayCluster){
		"it is not marked yet": func(_ *snapshot, c *rayv1.RayCluster) { delete(c.Annotations, rayv1.AnnotationRetiredAt) },
		"it never ran Serve":   func(_ *snapshot, c *rayv1.RayCluster) { delete(c.Annotations, rayv1.AnnotationServeConfig) },
		"it is being deleted":  func(_ *snapshot, c *rayv1.RayCluster) { c.DeletionTimestamp = new(metav1.NewTime(now)) },
		"it cannot be reached": func(s *snapshot, _ *rayv1.RayCluster) { delete(s.dashboards, "old") },
		"it had a Gateway":     func(s *snapshot, _ *rayv1.RayCluster) { s.strategy = rayv1.ServiceUpgradeIncremental },
		"the status names it": func(s *snapshot, _ *rayv1.RayCluster) {
			s.service.Status.PendingServiceStatus.RayClusterName = "old"
		},
	} {
		s, old := replaced()
		exempt(s, old)
		assert.NotContains(t, planOrders(s), "old", name)
	}
}
