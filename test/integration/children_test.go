package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func portsOf(service *corev1.Service) map[string]int32 {
	ports := map[string]int32{}
	for _, port := range service.Spec.Ports {
		ports[port.Name] = port.Port
	}
	return ports
}

func TestHeadServiceFollowsTheSpecAndKeepsWhatOthersAdd(t *testing.T) {
	h := startReady(t, func(c *rayv1.RayCluster) { c.Spec.HeadServiceAnnotations = map[string]string{"old": "1"} })
	service := &corev1.Service{}
	h.Update("c-head-svc", service, func() {
		service.Annotations["theirs"] = "1"
		service.Spec.Selector["drift"] = "1"
		service.Spec.Ports[0].Port = 1
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: "theirs", Port: 2})
	})
	h.Edit(func(c *rayv1.RayCluster) {
		c.Spec.HeadServiceAnnotations = map[string]string{"new": "1"}
		c.Spec.HeadGroupSpec.RayStartParams = map[string]string{"dashboard-port": "9000"}
	})
	h.Eventually(func(t *assert.CollectT) {
		now := h.service("c-head-svc")
		delete(now.Annotations, rayv1.AnnotationApplied)
		assert.Equal(t, service.UID, now.UID)
		assert.Equal(t, map[string]string{"new": "1", "theirs": "1"}, now.Annotations)
		assert.Len(t, now.Spec.Selector, 2)
		assert.Equal(t, map[string]int32{"client": 10001, "dashboard": 9000, "gcs-server": 6379, "metrics": 8080, "serve": 8000, "theirs": 2}, portsOf(now))
	})
	h.Delete(service)
	h.awaitExists("c-head-svc", &corev1.Service{})
}

func TestHeadServiceChangesType(t *testing.T) {
	h := startReady(t)
	headless := h.service("c-head-svc")
	custom := func(spec corev1.ServiceSpec) fixture.Edit {
		return func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.HeadService = &corev1.Service{Spec: spec} }
	}
	h.Edit(custom(corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, SessionAffinity: "Nonsense"}))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "FailedToUpdateService", "Nonsense")
	assert.Equal(t, headless.UID, h.service("c-head-svc").UID, "a bad edit must not cost the Service")

	h.Edit(custom(corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort}))
	status := h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady").Status
	nodePort := h.service("c-head-svc")
	assert.Equal(t, nodePort.Spec.ClusterIP, status.Head.ServiceIP)
	assert.NotEqual(t, "8265", status.Endpoints["dashboard"])

	h.Edit(custom(corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}))
	h.AwaitReady()
	assert.Equal(t, nodePort.Spec.Ports, h.service("c-head-svc").Spec.Ports)
	h.Edit(custom(corev1.ServiceSpec{}))
	assert.Equal(t, "8265", h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady").Status.Endpoints["dashboard"])
	assert.Equal(t, nodePort.UID, h.service("c-head-svc").UID)
}

func TestUnwantedServicesGoOnceUnused(t *testing.T) {
	h := startReady(t, func(c *rayv1.RayCluster) {
		c.Annotations = map[string]string{rayv1.AnnotationEnableServeService: "true"}
	})
	h.awaitExists("c-serve-svc", &corev1.Service{})
	h.Edit(func(c *rayv1.RayCluster) {
		c.Annotations = nil
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "renamed"}}
	})
	h.AwaitGone("c-serve-svc", &corev1.Service{})
	h.quiet()
	assert.NotEmpty(t, h.service("c-head-svc").UID, "running workers know the head by this name")
	h.Edit(fixture.Recreate)
	h.AwaitGone("c-head-svc", &corev1.Service{})
}

func TestForeignServiceIsReportedAndLeftAlone(t *testing.T) {
	h := start(t)
	foreign := &corev1.Service{ObjectMeta: h.Meta("c-head-svc"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	h.Create(foreign)
	h.CreateCluster()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "FailedToCreateService", "does not belong")
	assert.Empty(t, h.Pods(all))
	assert.Equal(t, foreign.ResourceVersion, h.service(foreign.Name).ResourceVersion)
	h.Delete(foreign)
	h.settle()
}

func TestAutoscalerAccess(t *testing.T) {
	h := start(t)
	h.CreateCluster(fixture.Autoscaler(""), func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.Template.Spec.ServiceAccountName = "1-mine" })
	h.AwaitEvent("AutoscalerServiceAccountNotFound")
	assert.Empty(t, h.Pods(all))
	h.Create(&corev1.ServiceAccount{ObjectMeta: h.Meta("1-mine")})
	h.settle()
	binding := &rbacv1.RoleBinding{}
	require.NoError(t, h.Get("c", binding))
	assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Name: "1-mine", Namespace: h.Namespace}}, binding.Subjects)

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.EnableInTreeAutoscaling = nil })
	h.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue)
	require.NoError(t, h.Get("c", &rbacv1.Role{}), "the running autoscaler still needs its role")
	h.Delete(&h.Pods(head)[0])
	h.AwaitGone("c", &rbacv1.Role{})
	h.AwaitGone("c", binding)
	require.NoError(t, h.Get("1-mine", &corev1.ServiceAccount{}))
}
