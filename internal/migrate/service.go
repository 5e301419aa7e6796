package migrate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) checkService(ctx context.Context, service *rayv1.RayService) error {
	if rayv1.ManagedElsewhere(service.Spec.ManagedBy) {
		return nil
	}

	status := &service.Status
	if status.ActiveServiceStatus.RayClusterName != "" && status.PendingServiceStatus.RayClusterName != "" {
		c.note(Warn, "it is in mid-upgrade, which would go on: it is better to let that finish first")
	}
	if service.Generation > status.ObservedGeneration {
		c.note(Change, "KubeRay has not acted on its last edit, which would be rolled out")
	}

	active := c.activeCluster(ctx, service)
	if active == nil {
		return nil // the service serves nothing that could change
	}
	if rayspec.TLSEnabled(&active.Spec) {
		c.note(Change, "it would move to a new cluster when a certificate is about to expire")
	}

	builder := desired.ServiceBuilder{Service: service, Config: c.config}
	if err := c.checkDrift(ctx, builder.HeadService(active), &corev1.Service{}); err != nil {
		return err
	}
	return c.checkDrift(ctx, builder.ServeService(active), &corev1.Service{})
}

// activeCluster is nil if the service has none that can be read.
func (c *checker) activeCluster(ctx context.Context, service *rayv1.RayService) *rayv1.RayCluster {
	key := client.ObjectKey{Namespace: service.Namespace, Name: service.Status.ActiveServiceStatus.RayClusterName}
	if key.Name == "" {
		return nil
	}
	cluster := &rayv1.RayCluster{}
	if err := c.client.Get(ctx, key, cluster); err != nil {
		return nil
	}
	return cluster
}
