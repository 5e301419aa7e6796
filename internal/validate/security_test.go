package validate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func both(edits ...fixture.Edit) fixture.Edit {
	return func(c *cluster) {
		for _, edit := range edits {
			edit(c)
		}
	}
}

func TestTLS(t *testing.T) {
	lasting := func(d time.Duration) fixture.Edit {
		return func(c *cluster) { c.Spec.TLSOptions.Duration = &metav1.Duration{Duration: d} }
	}
	v1 := fixture.Autoscaler(rayv1.AutoscalerV1)
	checkResults(t, map[string]checkCase{
		"autoscaler v1 goes by IP": faults(v1),
		"names with autoscaler v1": faults(both(v1, fixture.PodFQDN(rayv1.PodFQDNRegister)), "spec.podFQDN.mode"),
		"minutes":                  faults(lasting(3 * time.Minute)),
		"seconds":                  faults(lasting(time.Second), "spec.tlsOptions.duration"),
		"minutes, cert-manager":    faults(both(fixture.CertManager(""), lasting(3*time.Minute)), "spec.tlsOptions.duration"),
		"issuer of the wrong provider": faults(both(fixture.CertManager("mine"), func(c *cluster) {
			c.Spec.TLSOptions.Provider = rayv1.TLSProviderBuiltIn
		}),
			"spec.tlsOptions.issuerRef"),
		"own variable": faults(setHeadEnv("RAY_USE_TLS", "0"), headEnv+"[0]"),
		"own mount": faults(func(c *cluster) {
			fixture.WorkerContainer(c).VolumeMounts = []corev1.VolumeMount{{MountPath: "/etc/ray/tls/"}}
		},
			group+".template.spec.containers[0].volumeMounts[0]"),
		"shell in a subdomain": faults(func(c *cluster) {
			fixture.Workers(c).Template.Spec.Subdomain = "a;b"
		}, group+".template.spec.subdomain"),
		"enabled forgotten": warnings(func(c *cluster) { c.Spec.TLSOptions.Enabled = nil }, "spec.tlsOptions.enabled"),
	}, fixture.TLS)
}

func TestAccess(t *testing.T) {
	oldRay := fixture.Ray("2.51.0")
	checkResults(t, map[string]checkCase{
		"token on old Ray": faults(both(fixture.Token, oldRay), "spec.authOptions"),
		"adopted and open": warnings(both(fixture.Token, oldRay, func(c *cluster) {
			c.Status.State = rayv1.ClusterReady
		}), "spec.authOptions"),
		"Kubernetes tokens": faults(func(c *cluster) {
			c.Spec.AuthOptions = &rayv1.AuthOptions{EnableK8sTokenAuth: new(true), SecretName: new("s")}
		},
			"spec.authOptions.enableK8sTokenAuth", "spec.authOptions.enableK8sTokenAuth"),
		"network policy": faults(func(c *cluster) {
			fixture.Workers(c).GroupName = "GPU"
			c.Spec.NetworkPolicy = &rayv1.NetworkPolicyConfig{
				Mode:         rayv1.NetworkPolicyDenyAllEgress,
				Head:         &rayv1.NetworkPolicyRules{IngressRules: []networkingv1.NetworkPolicyIngressRule{{}}},
				WorkerGroups: []rayv1.WorkerGroupNetworkPolicyRules{{GroupName: "absent"}},
			}
		}, "spec.networkPolicy.head.ingressRules", "spec.networkPolicy.workerGroups[0].groupName", group+".groupName"),
		"host with a scheme": warnings(fixture.Ingress(rayv1.IngressOptions{Host: "https://ray"}), head+".ingressOptions.host"),
		"ingress not enabled": warnings(func(c *cluster) {
			c.Spec.HeadGroupSpec.IngressConfig = &rayv1.IngressOptions{}
		}, head+".ingressConfig"),
	})
}
