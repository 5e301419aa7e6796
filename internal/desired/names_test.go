package desired

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// Stored objects are found by these names.
func TestGeneratedNames(t *testing.T) {
	b := builder()
	b.Cluster.UID = "0123456789"
	workers := rayspec.Workers(&b.Cluster.Spec)[0]
	service := ServiceBuilder{Service: &rayv1.RayService{}}
	service.Service.Name = "s"

	for want, got := range (texts{
		"c-head-svc":              b.HeadServiceName(),
		"c-head-dns":              b.HeadNamingServiceName(),
		"c-headless":              b.WorkerServiceName(),
		"c-serve-svc":             ServeServiceNameOf("c"),
		"c-head-ingress":          b.ingressName(),
		"c-head-route":            b.openShiftRouteName(),
		"c":                       b.TokenSecretName(),
		"ray-head-secret-c":       b.RoleSecretName("head"),
		"ray-worker-cert-c":       b.roleCertificateName("worker"),
		"ray-tls-p":               PodSecretName("p"),
		"c-ca-secret-01234567":    b.CASecretName(),
		"ray-ca-certificate-c":    b.CACertificateName(),
		"ray-ca-issuer-c":         b.caIssuerName(),
		"ray-selfsigned-issuer-c": b.selfSignedIssuerName(),
		"c-workers-small":         b.budgetName(workers),
		"c-gcs-pvc":               b.ClaimName(),
		"c-redis-cleanup":         b.CleanupJobName(),
		"ray-c-pg":                b.volcanoGroupName(),
		"j-abcde":                 ClusterName("j", "abcde"),
		"j-vwxyz":                 SubmissionID("j", "vwxyz"),
		"j-result":                ResultName("j"),
		"cron-29453760":           CronRunName("cron", time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)),
		"s-gateway":               service.GatewayName(),
		"s-httproute":             service.RouteName(),
	}) {
		assert.Equal(t, want, got)
	}
}

func TestLongNamesAreShortened(t *testing.T) {
	long := strings.Repeat("a", 53)
	b := builder(fixture.Named(long))
	assert.Equal(t, long[:37]+"-head-ingress", b.ingressName())
	assert.Equal(t, long[:49], b.openShiftRouteName())
	assert.Equal(t, long[:49]+"-redis-cleanup", b.CleanupJobName())
	assert.Equal(t, strings.Repeat("g", 57)+"-abcde", ReplicaName(strings.Repeat("g", 63), "abcde"))
}
