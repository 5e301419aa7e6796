//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestDenyAllUnderAnEnforcer(t *testing.T) {
	l := newLab(t, nil)
	l.startAddon("netpol")
	outsider := &corev1.Pod{ObjectMeta: l.Meta("outsider"), Spec: fixture.Group("", 0).Template.Spec}
	outsider.Spec.Containers[0].Command = []string{"python", "-m", "http.server", "8265"}
	l.Create(outsider)
	l.CreateCluster(headRunsNoTasks, autoscaled(rayv1.AutoscalerV2), fixture.TLS, fixture.DenyAll)
	l.AwaitReady()
	l.requireTaskOnWorker() // needs DNS, and the API server for the autoscaler

	require.NoError(t, l.Get(outsider.Name, outsider))
	reach := func(from, to corev1.Pod) error {
		_, err := l.exec(from, "", "curl", "--silent", "--max-time", "3", "http://"+to.Status.PodIP+":8265/")
		return err
	}
	pod := l.Pods(head)[0]
	assert.Error(t, reach(*outsider, pod))
	assert.Error(t, reach(pod, *outsider))
	l.Edit(func(c *rayv1.RayCluster) { c.Spec.NetworkPolicy = nil })
	l.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, reach(*outsider, pod))
		assert.NoError(t, reach(pod, *outsider))
	})
}

func TestDashboardThroughTraefik(t *testing.T) {
	const host, traefik = "ray.example.test", "127.0.0.1:8443"
	l := newLab(t, nil)
	l.installCRDs("gateway-crds")
	l.startAddon("traefik", "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--log.level=INFO",
		"--entryPoints.secure.address="+traefik, "--entryPoints.secure.http.tls=true", "--providers.kubernetesIngress", "--providers.kubernetesGateway")

	authority, err := pki.NewAuthority("browser", nil, time.Now())
	require.NoError(t, err)
	files, err := authority.Issue(pki.Names{DNS: []string{"*.example.test"}}, time.Hour, time.Now())
	require.NoError(t, err)
	l.Create(&corev1.Secret{ObjectMeta: l.Meta("site"), Type: corev1.SecretTypeTLS, Data: files})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.Bundle())
	browser := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, traefik)
		},
	}}
	answers := func(url, token string, code int) {
		t.Helper()
		l.Eventually(func(t *assert.CollectT) {
			request, _ := http.NewRequest(http.MethodGet, url+"api/jobs/", nil)
			if token != "" {
				request.Header.Set("Authorization", "Bearer "+token)
			}
			response, err := browser.Do(request)
			require.NoError(t, err)
			assert.NoError(t, response.Body.Close())
			assert.Equal(t, code, response.StatusCode)
		})
	}

	l.CreateCluster(fixture.Replicas(0), fixture.TLS, fixture.Token,
		fixture.Ingress(rayv1.IngressOptions{Host: host, TLS: []rayv1.IngressTLS{{Hosts: []string{host}, SecretName: "site"}}}))
	url, token := l.AwaitReady().Status.DashboardURL, string(l.Secret("c").Data["auth_token"])
	require.Equal(t, "https://"+host+"/", url)
	answers(url, token, http.StatusOK)
	answers(url, "", http.StatusUnauthorized)
	answers(url, "wrong", http.StatusForbidden)

	t.Log("the same through a Gateway")
	l.apply(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: gate}, spec: {gatewayClassName: traefik,
 listeners: [{name: secure, protocol: HTTPS, port: 8443, tls: {certificateRefs: [{name: site}]}}]}}`)
	l.Edit(fixture.Ingress(rayv1.IngressOptions{Host: "gate.example.test", TLS: []rayv1.IngressTLS{{}}, Gateway: &rayv1.GatewayReference{Name: "gate"}}))
	routed := l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue, "AllPodsReady").Status.DashboardURL
	require.Equal(t, "https://gate.example.test/", routed)
	answers(routed, token, http.StatusOK)
	answers(routed, "", http.StatusUnauthorized)
	answers(url, token, http.StatusNotFound)
	assert.Equal(t, "1", l.must("", "get", "httproute", "c-head-route", "-o", "jsonpath={.metadata.generation}"))
}
