package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fixture"
)

func (h *harness) createForeignService(name string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: h.Meta(name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 8265}}}}
	h.Create(service)
	return service
}

func headServiceNamed(name string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
}

func TestIngressNeverLeadsToAForeignService(t *testing.T) {
	h := start(t)
	foreign := h.createForeignService("database")
	h.CreateCluster(headServiceNamed("database"), fixture.Ingress(rayv1.IngressOptions{}))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "Service database", "does not belong")
	h.quiet()
	assert.True(t, apierrors.IsNotFound(h.Get("c-head-ingress", &networkingv1.Ingress{})))

	h.Delete(foreign)
	h.awaitExists("c-head-ingress", &networkingv1.Ingress{})
}

func TestForeignClaimIsUsedButNeitherOwnedNorGrown(t *testing.T) {
	h := start(t)
	foreign := &corev1.PersistentVolumeClaim{
		ObjectMeta: h.Meta("c-gcs-pvc"),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Mi")}},
		},
	}
	h.Create(foreign)
	h.CreateCluster(fixture.RocksDB(rayv1.GcsStorage{}))
	h.settle()
	h.quiet()

	found := &corev1.PersistentVolumeClaim{}
	require.NoError(t, h.Get(foreign.Name, found))
	require.Equal(t, foreign.ResourceVersion, found.ResourceVersion)
	h.AwaitCondition(rayv1.ConditionSpecWarning, metav1.ConditionTrue, "c-gcs-pvc", "claimName")
}

func TestRouteIsNotAttachedToAForeignGateway(t *testing.T) {
	w := startService(t)
	w.serve(desired.GatewayKind)
	w.serve(desired.HTTPRouteKind)
	w.restartOperator()
	w.AwaitServing()
	foreign := optional.ObjectOf(desired.GatewayKind)
	foreign.SetName("s-gateway")
	w.Create(foreign)

	w.EditService(fixture.Incremental(50, 50))
	w.Eventually(func(t *assert.CollectT) {
		service := &rayv1.RayService{}
		require.NoError(t, w.Get("s", service))
		assert.Equal(t, "FailedToCreateGateway", service.Status.Reason)
	})
	route := optional.ObjectOf(desired.HTTPRouteKind)
	assert.True(t, apierrors.IsNotFound(w.Get("s-httproute", route)))

	w.Delete(foreign)
	w.awaitExists("s-httproute", route)
}
