package validate

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) auth() {
	options, path := c.spec.AuthOptions, specPath.Child("authOptions")
	if options == nil {
		return
	}
	oneOf(c, path.Child("mode"), options.Mode, rayv1.AuthModeToken, rayv1.AuthModeDisabled)
	if rayspec.TokenAuth(c.spec) && !rayspec.VersionAtLeast(c.spec.RayVersion, "2.52.0") {
		findings := &c.Faults
		// KubeRay runs a cluster with no mode open. It must stay managed once it is taken over.
		if options.Mode == "" && c.cluster.Status.State == rayv1.ClusterReady {
			findings = &c.Warnings
		}
		findings.add(path, "a token needs Ray 2.52.0 or later, and an older Ray would ignore it: set spec.rayVersion, or set the mode to disabled")
	}
	secret := ptr.Deref(options.SecretName, "")
	if secret != "" && len(validation.IsDNS1123Subdomain(secret)) > 0 {
		c.Faults.add(path.Child("secretName"), "is no Secret's name: give the name of a Secret that has the key auth_token")
	}
	if !ptr.Deref(options.EnableK8sTokenAuth, false) {
		return
	}
	path = path.Child("enableK8sTokenAuth")
	if !rayspec.TokenAuth(c.spec) {
		c.Faults.add(path, "needs the mode token: set it, or remove this")
	}
	if !rayspec.VersionAtLeast(c.spec.RayVersion, "2.55.0") {
		c.Faults.add(path, "needs Ray 2.55.0 or later: set spec.rayVersion, or remove this")
	}
	if secret != "" {
		c.Faults.add(path, "cannot be used together with secretName: remove one of the two")
	}
}

func (c *checker) networkPolicy() {
	policy, path := c.spec.NetworkPolicy, specPath.Child("networkPolicy")
	if policy == nil {
		return
	}
	c.gate(path, true, config.GateNetworkPolicy)
	oneOf(c, path.Child("mode"), policy.Mode, rayv1.NetworkPolicyDenyAll, rayv1.NetworkPolicyDenyAllIngress, rayv1.NetworkPolicyDenyAllEgress)
	c.networkRules(path.Child("head"), policy.Head)
	c.networkRules(path.Child("worker"), policy.Worker)
	groups := rayspec.Workers(c.spec)
	for i, own := range policy.WorkerGroups {
		at := path.Child("workerGroups").Index(i)
		c.networkRules(at, &own.NetworkPolicyRules)
		if !slices.ContainsFunc(groups, func(group rayspec.Group) bool { return group.Name == own.GroupName }) {
			c.Faults.add(at.Child("groupName"), "%q is no worker group: correct it, or remove the entry", own.GroupName)
		}
	}
	for _, group := range groups {
		if len(validation.IsDNS1123Label(group.Name)) > 0 {
			c.Faults.add(group.Path.Child("groupName"), "%q cannot name a NetworkPolicy: use only a-z, 0-9 and '-'", group.Name)
		}
	}
}

func (c *checker) networkRules(path *field.Path, rules *rayv1.NetworkPolicyRules) {
	if rules == nil {
		return
	}
	const pointless = "has no effect under the mode %s: remove it, or use DenyAll"
	ingress, egress := rayspec.Restricts(c.spec)
	if !ingress && len(rules.IngressRules) > 0 {
		c.Faults.add(path.Child("ingressRules"), pointless, c.spec.NetworkPolicy.Mode)
	}
	if !egress && len(rules.EgressRules) > 0 {
		c.Faults.add(path.Child("egressRules"), pointless, c.spec.NetworkPolicy.Mode)
	}
}

func (c *checker) ingress() {
	head, path := &c.spec.HeadGroupSpec, specPath.Child("headGroupSpec", "ingressOptions")
	if head.IngressConfig != nil {
		path = specPath.Child("headGroupSpec", "ingressConfig")
	}
	if head.IngressConfig != nil && head.IngressOptions != nil {
		c.Faults.add(path, "is another spelling of ingressOptions: keep one")
	}
	if head.EnableIngress == nil && (head.IngressConfig != nil || head.IngressOptions != nil) {
		c.Warnings.add(path, "has no effect: set spec.headGroupSpec.enableIngress to true")
	}
	// These only warn, because the cluster runs without its ingress. The API server's refusal shows in status too.
	options := rayspec.IngressOptions(c.spec)
	if host := strings.TrimPrefix(options.Host, "*."); host != "" && len(validation.IsDNS1123Subdomain(host)) > 0 {
		c.Warnings.add(path.Child("host"), "%q is no host name: write it in lower case, with no scheme or port", options.Host)
	}
	if options.Path != "" && options.Path[0] != '/' && options.PathType != networkingv1.PathTypeImplementationSpecific {
		c.Warnings.add(path.Child("path"), "%q must start with /", options.Path)
	}
	if options.Gateway != nil && slices.ContainsFunc(options.TLS, func(tls rayv1.IngressTLS) bool { return tls.SecretName != "" }) {
		c.Warnings.add(path.Child("tls"), "a Gateway serves the certificate of its own listener: remove secretName")
	}
}
