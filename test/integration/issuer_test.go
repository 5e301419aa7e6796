package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/test/fixture"
)

func startWithIssuer(t *testing.T) *harness {
	h := newHarness(t)
	h.serve(desired.IssuerKind)
	h.serve(desired.CertificateKind)
	h.startOperator()
	return h
}

func (h *harness) awaitSigned(certificate string, names ...any) {
	h.T.Helper()
	h.awaitField(desired.CertificateKind, certificate, "spec.dnsNames", names)
}

func (h *harness) fullName(service string) string {
	return service + "." + h.Namespace + ".svc.cluster.local"
}

func TestIssuerSignsOnlyTheFullNamesOfOwnServices(t *testing.T) {
	h := startWithIssuer(t)
	h.CreateCluster(fixture.CertManager("shared"))
	h.awaitSigned("ray-head-cert-c", h.fullName("c-head-svc"), "localhost")
	h.awaitSigned("ray-worker-cert-c", "*."+h.fullName("c-headless"), "localhost")

	t.Log("a Certificate of an earlier release is narrowed")
	certificate := optional.ObjectOf(desired.CertificateKind)
	h.Update("ray-head-cert-c", certificate, func() {
		wide := []string{"c-head-svc", h.fullName("c-head-svc"), h.fullName("database"), "localhost"}
		require.NoError(t, unstructured.SetNestedStringSlice(certificate.Object, wide, "spec", "dnsNames"))
	})
	h.awaitSigned("ray-head-cert-c", h.fullName("c-head-svc"), "localhost")
	h.quiet()
}

func TestIssuerSignsNoNameOfAForeignService(t *testing.T) {
	h := startWithIssuer(t)
	h.createForeignService("database")
	brokers := h.createForeignService("brokers")
	h.CreateCluster(fixture.CertManager("shared"), headServiceNamed("database"), func(c *rayv1.RayCluster) {
		fixture.Workers(c).Template.Spec.Subdomain = "brokers"
	})
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "Service database")
	h.quiet()
	require.NotContains(t, h.specOf("ray-head-cert-c")["dnsNames"], h.fullName("database"))
	assert.Error(t, h.Get("ray-worker-cert-c", optional.ObjectOf(desired.CertificateKind)))

	h.Edit(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.HeadService = nil })
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "issuerRef", "Service brokers", "subdomain")
	h.Delete(brokers)
	h.awaitSigned("ray-worker-cert-c", "*."+h.fullName("brokers"), "*."+h.fullName("c-headless"), "localhost")
}
