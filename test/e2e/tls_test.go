//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// greetGCS connects to the GCS as a gRPC client would, with the certificate in a Secret, or with none.
func (l lab) greetGCS(identity *corev1.Secret) error {
	roots := x509.NewCertPool()
	require.True(l.T, roots.AppendCertsFromPEM(l.Secret("ray-head-secret-" + l.Name).Data["ca.crt"]))
	config := &tls.Config{RootCAs: roots, ServerName: l.fqdn(l.Name + "-head-svc"), NextProtos: []string{"h2"}}
	if identity != nil {
		pair, err := tls.X509KeyPair(identity.Data["tls.crt"], identity.Data["tls.key"])
		require.NoError(l.T, err)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: 5 * time.Second}, "tcp", l.Pods(head)[0].Status.PodIP+":6379", config)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	_, _ = io.WriteString(conn, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
	_, err = conn.Read(make([]byte, 9))
	return err
}

const submitJob = `
from ray.job_submission import JobSubmissionClient
jobs = JobSubmissionClient("http://127.0.0.1:8265")
job = jobs.submit_job(entrypoint="python -c 'import ray; assert ray.get(ray.remote(num_cpus=0)(lambda: 7).remote()) == 7'")
while not jobs.get_job_status(job).is_terminal(): time.sleep(0.5)
print(jobs.get_job_logs(job))
result(jobs.get_job_status(job))
`

func (l lab) createIssuer(name string) {
	l.apply(strings.ReplaceAll(`---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: NAME-root}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: NAME},
 spec: {isCA: true, commonName: NAME, secretName: NAME, issuerRef: {name: NAME-root}}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: NAME}, spec: {ca: {secretName: NAME}}}`, "NAME", name))
}

func TestMutualTLS(t *testing.T) {
	for _, test := range []struct {
		name        string
		version     rayv1.AutoscalerVersion
		certManager bool
		own, other  fixture.Edit
	}{
		{"BuiltIn", rayv1.AutoscalerV2, false, fixture.TLS, fixture.TLS},
		{"BuiltIn by IP", rayv1.AutoscalerV1, false, fixture.TLS, fixture.TLS},
		{"CertManager", rayv1.AutoscalerV2, true, fixture.CertManager(""), fixture.CertManager("")},
		{"CertManager with an Issuer", rayv1.AutoscalerV2, true, fixture.CertManager("ours"), fixture.CertManager("theirs")},
		{"CertManager with an Issuer, by IP", rayv1.AutoscalerV1, true, fixture.CertManager("ours"), fixture.CertManager("theirs")},
		{"CertManager by IP", rayv1.AutoscalerV1, true, fixture.CertManager(""), fixture.CertManager("")},
	} {
		t.Run(test.name, func(t *testing.T) {
			l := newLab(t, restrictedNamespace)
			if test.certManager {
				l.installCRDs("cert-manager-crds")
				l.startAddon("certmanager")
				l.createIssuer("ours")
				l.createIssuer("theirs")
			}
			l.CreateCluster(fixture.Named("other"), fixture.Suspend(true), test.other)
			l.CreateCluster(headRunsNoTasks, restricted, autoscaled(test.version), fixture.Token, test.own)
			assert.NotNil(t, l.AwaitReady().Status.TLS.CertificateExpiry)

			assert.NoError(t, l.greetGCS(l.Secret("ray-worker-secret-c")))
			assert.Error(t, l.greetGCS(nil), "a client with no certificate")
			assert.Error(t, l.greetGCS(l.Secret("ray-worker-secret-other")), "a client with another cluster's")

			before := l.SecretVersions()
			l.scaleUpAndDown()
			assert.Equal(t, []string{"SUCCEEDED"}, l.python(submitJob))
			// Pods that go by IP had Secrets of their own meanwhile. No other was touched.
			l.Eventually(func(t *assert.CollectT) { assert.Equal(t, before, l.SecretVersions()) })

			l.must("", "delete", "rayclusters", "--all")
			l.Eventually(func(t *assert.CollectT) {
				for name := range l.SecretVersions() {
					assert.Contains(t, []string{"ours", "theirs"}, name, "it should go with its cluster")
				}
			})
		})
	}
}

func TestRequireTLS(t *testing.T) {
	l := newLab(t, nil)
	l.CreateCluster(fixture.Named("earlier"), fixture.Replicas(0), fixture.Recreate)
	earlier := l.AwaitReady().Status.Head.PodName
	l.enableInChart("requireTLS")
	assert.Equal(t, earlier, l.AwaitCondition(rayv1.ConditionRestartRequired, metav1.ConditionTrue, "--require-tls").Status.Head.PodName)

	l.CreateCluster(headRunsNoTasks)
	l.AwaitReady()
	l.requireTaskOnWorker()
	assert.NoError(t, l.greetGCS(l.Secret("ray-worker-secret-c")))
	assert.Error(t, l.greetGCS(nil))
}

func TestRotation(t *testing.T) {
	const lifetime = 4 * time.Minute
	l := newLab(t, nil)
	began := time.Now()
	l.CreateCluster(headRunsNoTasks, fixture.TLS, func(c *rayv1.RayCluster) {
		c.Spec.TLSOptions.Duration, c.Spec.TLSOptions.RestartBeforeExpiry = &metav1.Duration{Duration: lifetime}, true
	})
	firstHead := l.AwaitReady().Status.Head.PodName
	former := l.Secret("ray-worker-secret-c")

	t.Log("a worker from the new CA joins a head from the old one")
	l.Edit(fixture.Annotate(rayv1.AnnotationRotateCA, "1"))
	l.AwaitEvent("MTLSCARotated")
	old := l.Pods(worker)[0]
	l.Delete(&old)
	l.AwaitPods(worker, 1, old)
	l.requireTaskOnWorker()
	require.Equal(t, firstHead, l.Pods(head)[0].Name)

	l.AwaitEvent("MTLSCertificateExpiringSoon")
	l.AwaitEvent("MTLSCARetired")
	assert.NotContains(t, string(l.Secret("ray-worker-secret-c").Data["ca.crt"]), string(former.Data["ca.crt"]))

	t.Log("two lifetimes pass, and no pod outlives its certificate")
	for time.Since(began) < 2*lifetime {
		require.True(t, l.Cluster().Status.TLS.CertificateExpiry.After(time.Now()))
		time.Sleep(2 * time.Second)
	}
	// The head is replaced every two minutes, which ends any driver that is running.
	l.Eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{"7"}, l.pythonWith(t, `result(ray.get(ray.remote(lambda: 7).remote(), timeout=20))`))
	})
}
