package driver

import (
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

// AwaitPool waits until the pool "p" has seen its spec, and its Ready condition has a reason.
func (d *Driver) AwaitPool(reason string) *poolv1.RayClusterPool {
	d.T.Helper()
	var pool *poolv1.RayClusterPool
	d.Eventually(func(t *assert.CollectT) {
		pool = &poolv1.RayClusterPool{}
		require.NoError(t, d.Get("p", pool))
		require.Equal(t, pool.Generation, pool.Status.ObservedGeneration)
		ready := meta.FindStatusCondition(pool.Status.Conditions, rayv1.ConditionReady)
		assert.Equal(t, reason, ready.Reason, ready.Message)
	})
	return pool
}

// AwaitIdleClusters waits until pools have so many clusters that no job has.
func (d *Driver) AwaitIdleClusters(count int) (idle []rayv1.RayCluster) {
	d.T.Helper()
	ofPools := client.MatchingLabels{rayv1.LabelOriginKind: poolv1.KindRayClusterPool}
	d.Eventually(func(t *assert.CollectT) {
		var list rayv1.RayClusterList
		require.NoError(t, d.Client.List(d.T.Context(), &list, client.InNamespace(d.Namespace), ofPools))
		idle = slices.DeleteFunc(list.Items, func(cluster rayv1.RayCluster) bool { return cluster.DeletionTimestamp != nil })
		assert.Equal(t, count, len(idle))
	})
	return idle
}
