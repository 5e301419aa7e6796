package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// serve installs a schemaless stand-in for another project's CRD.
func (h *harness) serve(kind schema.GroupVersionKind) {
	crd := parse(h.T, strings.NewReplacer("PLURAL", strings.ToLower(kind.Kind)+"s", "GROUP", kind.Group, "KIND", kind.Kind).Replace(`
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: PLURAL.GROUP, annotations: {api-approved.kubernetes.io: unapproved}}, spec: {
  group: GROUP, names: {kind: KIND, plural: PLURAL}, scope: Namespaced,
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	require.NoError(h.T, client.IgnoreAlreadyExists(admin.Create(h.T.Context(), crd)))
	h.Eventually(func(t *assert.CollectT) { assert.NoError(t, admin.List(h.T.Context(), optional.ListOf(kind))) })
}

func TestOpenShiftGetsARouteOnceItsAPIAppears(t *testing.T) {
	h := newHarness(t)
	h.config.IngressOnOpenShift, h.config.ClusterRecheck = false, time.Second
	h.startOperator()
	h.CreateCluster(fixture.Ingress(rayv1.IngressOptions{Host: "a.example.test"}))
	h.awaitExists("c-head-ingress", &networkingv1.Ingress{})
	h.serve(desired.RouteKind)
	route := optional.ObjectOf(desired.RouteKind)
	h.awaitExists("c-head-route", route)
	h.AwaitGone("c-head-ingress", &networkingv1.Ingress{})

	h.Edit(fixture.Ingress(rayv1.IngressOptions{Host: "b.example.test", TLS: []rayv1.IngressTLS{{}}}))
	h.settle()
	assert.Equal(t, "https://b.example.test/", h.Cluster().Status.DashboardURL)
	h.Update(route.GetName(), route, func() {
		route.Object["status"] = map[string]any{"ingress": []any{map[string]any{"conditions": []any{
			map[string]any{"type": "Admitted", "status": "False", "message": "the host is taken"},
		}}}}
	})
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "RouteNotAccepted", "the host is taken")
	h.quiet()
	h.Edit(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.EnableIngress = new(false) })
	h.AwaitGone("c-head-route", route)
	h.checkRouteWithCertificate()
}

func TestMissingGatewayAPIIsReported(t *testing.T) {
	h := newSerialHarness(t)
	h.startOperator()
	h.CreateCluster(fixture.Ingress(rayv1.IngressOptions{Gateway: &rayv1.GatewayReference{Name: "gate"}}))
	h.settle()
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "HTTPRoute is not installed")
}

func TestCertManager(t *testing.T) {
	h := newSerialHarness(t)
	h.startOperator()
	h.CreateCluster(fixture.Named("early"), fixture.CertManager("absent"))
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "install cert-manager")
	h.serve(desired.IssuerKind)
	h.serve(desired.CertificateKind)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "MTLSCertsNotReady", "ray-head-cert-early")
	assert.Empty(t, h.Pods(all))

	h.stop()
	h.CreateCluster(fixture.TLS, fixture.Token, fixture.Recreate)
	adopted := h.leaveAsKubeRayWould()
	h.startOperator()
	h.AwaitCondition(rayv1.ConditionDashboardUnprotected, metav1.ConditionTrue, "RunningWithoutToken")
	assert.Equal(t, rayv1.TLSProviderCertManager, h.AwaitReady().Status.TLS.Provider)
	h.assertUntouched(adopted)
	assert.Contains(t, h.specOf("ray-worker-cert-c")["ipAddresses"], adopted[1].Status.PodIP)
	assert.Equal(t, map[string]any{"algorithm": "RSA", "size": int64(4096), "rotationPolicy": "Never"}, h.specOf("ray-ca-certificate-c")["privateKey"])

	h.Edit(fixture.Suspend(true))
	h.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
	h.awaitField(desired.CertificateKind, "ray-worker-cert-c", "spec.ipAddresses", []any{"127.0.0.1"})
	h.quiet()
	assert.Equal(t, rayv1.TLSProviderCertManager, h.Cluster().Status.TLS.Provider, "it stays on cert-manager with no pod to say so")
}

func (h *harness) specOf(certificate string) map[string]any {
	object := optional.ObjectOf(desired.CertificateKind)
	require.NoError(h.T, h.Get(certificate, object))
	spec, _, _ := unstructured.NestedMap(object.Object, "spec")
	return spec
}

// leaveAsKubeRayWould gives the cluster pods that go by IP and share their role's certificate, with no
// records of ours on them, and Certificates that cert-manager has issued.
func (h *harness) leaveAsKubeRayWould() []corev1.Pod {
	b := desired.Builder{Cluster: h.Cluster(), Config: config.Default()}
	authority, err := pki.NewAuthority("c", nil, time.Now())
	require.NoError(h.T, err)
	issued := func(certificate *unstructured.Unstructured, secret string, files pki.Files) {
		unstructured.RemoveNestedField(certificate.Object, "spec", "secretTemplate")
		unstructured.RemoveNestedField(certificate.Object, "spec", "privateKey", "rotationPolicy")
		h.Create(certificate)
		h.Create(&corev1.Secret{Data: files, ObjectMeta: metav1.ObjectMeta{
			Name: secret, Annotations: map[string]string{"cert-manager.io/certificate-name": certificate.GetName()},
		}})
	}
	files, err := authority.Files()
	require.NoError(h.T, err)
	issued(b.CertManagerCA()[1], b.CASecretName(), files)
	for i, leaf := range []desired.Leaf{b.HeadLeaf(), b.WorkerLeaf(nil)} {
		pod := b.Pod(rayspec.Groups(&b.Cluster.Spec)[i], desired.Slot{Suffix: "older"})
		pod.Annotations = nil
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "ray-tls", VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: leaf.Secret},
		}})
		h.Create(pod)
		status := readyStatus()
		h.setStatus(*pod, status)
		leaf.Names = leaf.Names.With(pki.Names{IPs: []string{status.PodIP}})
		files, err = authority.Issue(leaf.Names, 2160*time.Hour, time.Now())
		require.NoError(h.T, err)
		issued(b.Certificate(leaf), leaf.Secret, files)
	}
	pods := h.Pods(all)
	require.Equal(h.T, []string{"c-head-older", "c-small-worker-older"}, driver.Names(pods))
	return pods
}
