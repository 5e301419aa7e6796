package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

const workerSecret = "ray-worker-secret-c"

func (h *harness) caSecret() string { return "c-ca-secret-" + string(h.Cluster().UID[:8]) }

// awaitLeaf waits until a Secret holds a sound certificate that passes check.
func (h *harness) awaitLeaf(name string, check func(*pki.Leaf) bool) (leaf *pki.Leaf) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		secret := &corev1.Secret{}
		require.NoError(t, h.Get(name, secret))
		var err error
		leaf, err = pki.ParseLeaf(secret.Data, time.Now())
		require.NoError(t, err)
		assert.True(t, check(leaf), "%+v", leaf)
	})
	return leaf
}

func anyLeaf(*pki.Leaf) bool { return true }

func (h *harness) restart() {
	h.Edit(fixture.Suspend(true))
	h.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
	h.Edit(fixture.Suspend(false))
	h.settle()
}

func (h *harness) awaitNoCondition(kind string) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) { assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, kind)) })
}

func envValue(pod corev1.Pod, name string) string {
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

func TestSecuredClusterScalesWithoutNewCertificatesAndSettles(t *testing.T) {
	h := newHarness(t)
	h.config.ClusterRecheck = 100 * time.Millisecond
	h.startOperator()
	h.CreateCluster(fixture.TLS, fixture.Token, fixture.DenyAll, fixture.Ingress(rayv1.IngressOptions{TLS: []rayv1.IngressTLS{}}),
		func(c *rayv1.RayCluster) {
			byIP := fixture.Group("by-ip", 1)
			byIP.Template.Spec.HostNetwork = true
			c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, byIP)
		})
	h.settle()
	h.quiet()
	before := h.SecretVersions()
	assert.Len(t, before, 5)
	h.Edit(fixture.Replicas(4))
	h.settle()
	assert.Equal(t, before, h.SecretVersions())
	for _, pod := range h.Pods(all) {
		for _, volume := range pod.Spec.Volumes {
			assert.True(t, volume.Secret == nil || volume.Secret.SecretName != h.caSecret(), "the CA's key is mounted")
		}
	}
	h.assertSilent()
}

func TestNoPodStartsBeforeWhatItWasPromised(t *testing.T) {
	for _, resource := range []string{"/secrets", "/networkpolicies"} {
		t.Run(resource[1:], func(t *testing.T) {
			h := newHarness(t)
			h.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, resource) {
					return nil, assert.AnError
				}
				return next.RoundTrip(request)
			})
			h.startOperator()
			h.CreateCluster(fixture.TLS, fixture.DenyAll)
			h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, assert.AnError.Error())
			assert.Empty(t, h.Pods(all))
			h.inject(nil)
			h.settle()
		})
	}
}

func TestPodThatGoesByIPGetsItsOwnCertificate(t *testing.T) {
	h := startReady(t, fixture.TLS, fixture.Autoscaler(rayv1.AutoscalerV1))
	pod := h.Pods(worker)[0]
	h.awaitLeaf("ray-tls-"+pod.Name, func(leaf *pki.Leaf) bool { return leaf.Names.Covers(pki.Names{IPs: []string{pod.Status.PodIP}}) })
	h.Eventually(func(t *assert.CollectT) {
		assert.Contains(t, h.Pods(worker)[0].Annotations[rayv1.AnnotationCertificate], pod.Status.PodIP)
	})
	h.Delete(&pod)
	h.AwaitGone("ray-tls-"+pod.Name, &corev1.Secret{})
}

func TestSecurityChangesWaitForAFullRestart(t *testing.T) {
	h := startReady(t)
	old := h.Pods(head)[0]
	h.Edit(fixture.TLS, fixture.Token, fixture.Replicas(2))
	h.AwaitCondition(rayv1.ConditionRestartRequired, metav1.ConditionTrue, "spec.tlsOptions", "spec.authOptions", "spec.suspend")
	h.AwaitCondition(rayv1.ConditionDashboardUnprotected, metav1.ConditionTrue, "RunningWithoutToken")
	h.Delete(&old)
	h.AwaitPods(head, 1, old)
	for _, pod := range h.AwaitPods(all, 3) {
		assert.Empty(t, envValue(pod, "RAY_USE_TLS")+envValue(pod, "RAY_AUTH_MODE")+pod.Spec.Subdomain, pod.Name)
	}

	h.restart()
	h.awaitNoCondition(rayv1.ConditionRestartRequired)
	h.awaitNoCondition(rayv1.ConditionDashboardUnprotected)
	h.Edit(fixture.Replicas(3), func(c *rayv1.RayCluster) {
		c.Spec.TLSOptions, c.Spec.AuthOptions, c.Spec.HeadGroupSpec.ServiceType = nil, nil, corev1.ServiceTypeNodePort
	})
	for _, pod := range h.AwaitPods(all, 4) {
		assert.Equal(t, "1token", envValue(pod, "RAY_USE_TLS")+envValue(pod, "RAY_AUTH_MODE"), pod.Name)
	}
	h.awaitLeaf(workerSecret, anyLeaf)
	assert.Equal(t, corev1.ClusterIPNone, h.service("c-head-svc").Spec.ClusterIP, "the running head goes by this name")

	h.Edit(fixture.Recreate)
	h.AwaitGone(workerSecret, &corev1.Secret{})
	h.settle()
	assert.Equal(t, corev1.ServiceTypeNodePort, h.service("c-head-svc").Spec.Type)
}

func TestDamagedOrDeletedLeafIsRepaired(t *testing.T) {
	h := startReady(t, fixture.TLS)
	h.AwaitCondition(rayv1.ConditionDashboardUnprotected, metav1.ConditionTrue, "TLS does not cover")
	pods, signer := h.Pods(all), h.awaitLeaf(workerSecret, anyLeaf).Signer
	sameCA := func(leaf *pki.Leaf) bool { return leaf.Signer == signer }
	h.Delete(h.Secret(workerSecret))
	h.awaitLeaf(workerSecret, sameCA)
	h.AwaitEvent("MTLSSecretRepaired")
	secret := &corev1.Secret{}
	h.Update(workerSecret, secret, func() { secret.Data["ca.crt"] = []byte("junk") })
	h.awaitLeaf(workerSecret, sameCA)
	h.assertUntouched(pods)
}

func TestLostCAKeepsTheClusterWorkingUntilItsRestart(t *testing.T) {
	h := startReady(t, fixture.TLS)
	old := h.awaitLeaf(workerSecret, anyLeaf)
	h.Delete(h.Secret(h.caSecret()))
	h.AwaitCondition(rayv1.ConditionRestartRequired, metav1.ConditionTrue, "CAReplaced")
	h.awaitLeaf(workerSecret, func(leaf *pki.Leaf) bool { return leaf.Signer == old.Signer && len(leaf.Trusts) == 2 })
	h.restart()
	h.awaitLeaf(workerSecret, func(leaf *pki.Leaf) bool { return leaf.Signer != old.Signer && len(leaf.Trusts) == 1 })
	h.awaitNoCondition(rayv1.ConditionRestartRequired)
}

func TestFormerCAIsTrustedUntilItsLastPodIsGone(t *testing.T) {
	h := startReady(t, fixture.TLS)
	pods, old := h.Pods(all), h.awaitLeaf(workerSecret, anyLeaf)
	h.Edit(fixture.Annotate(rayv1.AnnotationRotateCA, "1"))
	rotated := h.awaitLeaf(workerSecret, func(leaf *pki.Leaf) bool { return leaf.Signer != old.Signer })
	assert.Contains(t, rotated.Anchors, old.Signer)
	h.assertUntouched(pods)
	assert.Nil(t, meta.FindStatusCondition(h.Cluster().Status.Conditions, rayv1.ConditionRestartRequired))

	h.Delete(&pods[1])
	h.settle()
	h.quiet()
	assert.Len(t, h.awaitLeaf(workerSecret, anyLeaf).Trusts, 2)
	h.Delete(&pods[0])
	h.awaitLeaf(workerSecret, func(leaf *pki.Leaf) bool { return leaf.Signer == rotated.Signer && len(leaf.Trusts) == 1 })
}

func TestForeignSecretIsNeverOverwritten(t *testing.T) {
	h := start(t)
	foreign := &corev1.Secret{ObjectMeta: h.Meta(workerSecret)}
	h.Create(foreign)
	h.CreateCluster(fixture.TLS)
	h.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, workerSecret, "does not belong")
	assert.Empty(t, h.Pods(all))
	assert.Equal(t, foreign.ResourceVersion, h.Secret(workerSecret).ResourceVersion)
}
