package driver

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fixture"
)

// EditService changes the service "s".
func (d *Driver) EditService(edits ...fixture.ServiceEdit) {
	d.T.Helper()
	service := &rayv1.RayService{}
	d.Update("s", service, func() {
		for _, edit := range edits {
			edit(service)
		}
	})
}

// AwaitService waits until the status of the service "s" is about its present spec, and passes check.
// The driver then works on the active cluster.
func (d *Driver) AwaitService(check func(*rayv1.RayServiceStatus) bool) *rayv1.RayServiceStatus {
	d.T.Helper()
	var service *rayv1.RayService
	d.Eventually(func(t *assert.CollectT) {
		service = &rayv1.RayService{}
		require.NoError(t, d.Get("s", service))

		status := &service.Status
		current := status.ObservedGeneration == service.Generation
		assert.True(t, current && check(status), "%s: %s\n%v", status.Reason, status.Message, status.Conditions)
	})
	d.Name = service.Status.ActiveServiceStatus.RayClusterName
	return &service.Status
}

// AwaitServiceReason waits for status.reason.
func (d *Driver) AwaitServiceReason(reason string) *rayv1.RayServiceStatus {
	d.T.Helper()
	return d.AwaitService(func(status *rayv1.RayServiceStatus) bool { return status.Reason == reason })
}

// AwaitServing waits until one cluster serves and all is well, and names it.
func (d *Driver) AwaitServing() string {
	d.T.Helper()
	return d.AwaitServiceReason(reasons.Serving).ActiveServiceStatus.RayClusterName
}

// ServiceCondition is a condition's status and reason, as in "True/NoPendingCluster", or empty.
func ServiceCondition(status *rayv1.RayServiceStatus, kind string) string {
	if condition := meta.FindStatusCondition(status.Conditions, kind); condition != nil {
		return string(condition.Status) + "/" + condition.Reason
	}
	return ""
}

// AwaitClusters waits until the namespace has just these RayClusters.
func (d *Driver) AwaitClusters(names ...string) {
	d.T.Helper()
	d.Eventually(func(t *assert.CollectT) {
		clusters := &metav1.PartialObjectMetadataList{}
		clusters.SetGroupVersionKind(rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))
		require.NoError(t, d.Client.List(context.Background(), clusters, client.InNamespace(d.Namespace)))

		var found []string
		for _, cluster := range clusters.Items {
			found = append(found, cluster.Name)
		}
		assert.ElementsMatch(t, names, found)
	})
}
