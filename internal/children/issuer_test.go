package children

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	headName          = "c-head-svc.ns.svc.cluster.local"
	workersWildcard   = "*.c-headless.ns.svc.cluster.local"
	brokersWildcard   = "*.brokers.ns.svc.cluster.local"
	workerCertificate = "ray-worker-cert-c"
)

func inBrokers(c *rayv1.RayCluster) { fixture.Workers(c).Template.Spec.Subdomain = "brokers" }

// askedFor gives the DNS names in a listed Certificate, and its leaf.
func askedFor(f Facts, certificate string) ([]string, *Leaf) {
	for _, child := range Certificates(f) {
		if child.Object.GetName() == certificate {
			names, _, _ := unstructured.NestedStringSlice(child.Object.(*unstructured.Unstructured).Object, "spec", "dnsNames")
			return names, child.Leaf
		}
	}
	return nil, nil
}

func (f Facts) withoutService(name string) Facts {
	delete(f.Existing, ID{Kind: "Service", Name: name})
	return f
}

func TestCertificateForTheIssuerWaitsForItsService(t *testing.T) {
	spec := edits{fixture.CertManager("shared")}
	_, leaf := askedFor(newCluster(spec), "ray-head-cert-c")
	assert.True(t, leaf.Withheld)
	assert.Equal(t, []string{"c-head-svc"}, leaf.MissingServices)

	names, leaf := askedFor(running(spec), "ray-head-cert-c")
	assert.Empty(t, leaf.MissingServices)
	assert.Equal(t, []string{headName, "localhost"}, names)
}

func TestForeignSubdomainStaysSignedOnlyWhilePodsGoByIt(t *testing.T) {
	f := running(edits{fixture.CertManager("shared"), inBrokers}).withoutService("brokers")
	names, leaf := askedFor(f, workerCertificate)
	assert.Equal(t, []string{brokersWildcard, workersWildcard, "localhost"}, names)
	assert.Equal(t, []string{"brokers"}, leaf.InheritedServices)

	f.Pods = f.Pods[:1]
	names, leaf = askedFor(f, workerCertificate)
	assert.Equal(t, []string{workersWildcard, "localhost"}, names)
	assert.Equal(t, []string{"brokers"}, leaf.MissingServices)
}

func TestNameUnderTheClustersOwnCAIsNotCarriedToTheIssuer(t *testing.T) {
	f := running(edits{fixture.CertManager(""), inBrokers}).withoutService("brokers")
	f.Builder = newCluster(edits{fixture.CertManager("shared"), inBrokers}).Builder
	names, _ := askedFor(f, workerCertificate)
	assert.Equal(t, []string{workersWildcard, "localhost"}, names)
}

func TestInvalidSpecGetsNoNameSigned(t *testing.T) {
	anyName := func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.HeadService = &corev1.Service{}
		c.Spec.HeadGroupSpec.HeadService.Name = "*"
	}
	f := running(edits{fixture.CertManager("shared")}).editedTo(edits{fixture.CertManager("shared"), anyName})
	names, _ := askedFor(f, "ray-head-cert-c")
	assert.Equal(t, []string{headName, "localhost"}, names)
}

func TestPodThatGoesByIPGetsNoForeignHostName(t *testing.T) {
	posing := func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.Template.Spec.Hostname = "broker-0"
		c.Spec.HeadGroupSpec.Template.Spec.Subdomain = "brokers"
	}
	f := running(edits{fixture.CertManager("shared"), fixture.Autoscaler(rayv1.AutoscalerV1), posing})
	names, leaf := askedFor(f, desired.PodSecretName(f.Pods[0].Name))
	assert.Equal(t, []string{headName, "localhost"}, names)
	assert.Empty(t, leaf.MissingServices)

	_, leaf = askedFor(f, workerCertificate)
	assert.Empty(t, leaf.MissingServices, "workers that go by IP need no Service")
}

func TestHeadDoesNotGoByAUsersServiceUnderTheIssuer(t *testing.T) {
	const onCertManager = true
	b := newCluster(edits{fixture.CertManager("shared")}).Builder
	standIn := b.HeadService()
	standIn.OwnerReferences = nil
	assert.Equal(t, "c-head-dns", b.WantedPosture(standIn, onCertManager).HeadService)
}
