package validate

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var authPath = specPath.Child("authOptions")

func (c *checker) auth() {
	options := c.spec.AuthOptions
	if options == nil {
		return
	}
	oneOf(c, authPath.Child("mode"), options.Mode, rayv1.AuthModeToken, rayv1.AuthModeDisabled)

	secret := ptr.Deref(options.SecretName, "")
	if secret != "" && !isDNSSubdomain(secret) {
		c.Faults.add(authPath.Child("secretName"),
			"is not a valid Secret name: give the name of a Secret that has the key auth_token")
	}
	if ptr.Deref(options.EnableK8sTokenAuth, false) {
		c.kubernetesTokens(secret)
	}
}

func (c *checker) kubernetesTokens(secret string) {
	path := authPath.Child("enableK8sTokenAuth")
	if !rayspec.TokenAuth(c.spec) {
		c.Faults.add(path, "needs token authentication: set the mode to token, or remove this field")
	}
	c.needsRay(path, rayspec.KubernetesTokens)
	if secret != "" {
		c.Faults.add(path, "cannot be used together with secretName: remove one of the two")
	}
}

func (c *checker) networkPolicy() {
	policy := c.spec.NetworkPolicy
	if policy == nil {
		return
	}

	path := specPath.Child("networkPolicy")
	c.requireGate(path, config.GateNetworkPolicy)
	oneOf(c, path.Child("mode"), policy.Mode,
		rayv1.NetworkPolicyDenyAll, rayv1.NetworkPolicyDenyAllIngress, rayv1.NetworkPolicyDenyAllEgress)
	c.networkRules(path.Child("head"), policy.Head)
	c.networkRules(path.Child("worker"), policy.Worker)

	for i, entry := range policy.WorkerGroups {
		entryPath := path.Child("workerGroups").Index(i)
		c.networkRules(entryPath, &entry.NetworkPolicyRules)
		if !c.hasWorkerGroup(entry.GroupName) {
			c.Faults.add(entryPath.Child("groupName"), unknownGroup, entry.GroupName)
		}
	}

	for _, group := range rayspec.Workers(c.spec) {
		if !isDNSLabel(group.Name) {
			c.Faults.add(group.Path.Child("groupName"),
				"%q cannot be part of a NetworkPolicy's name: use only a-z, 0-9 and '-'", group.Name)
		}
	}
}

func (c *checker) networkRules(path *field.Path, rules *rayv1.NetworkPolicyRules) {
	if rules == nil {
		return
	}

	const noEffect = "has no effect under the mode %s: remove it, or use DenyAll"
	ingress, egress := rayspec.Restricts(c.spec)
	if !ingress && len(rules.IngressRules) > 0 {
		c.Faults.add(path.Child("ingressRules"), noEffect, c.spec.NetworkPolicy.Mode)
	}
	if !egress && len(rules.EgressRules) > 0 {
		c.Faults.add(path.Child("egressRules"), noEffect, c.spec.NetworkPolicy.Mode)
	}
}

func (c *checker) ingress() {
	head := &c.spec.HeadGroupSpec
	path := specPath.Child("headGroupSpec", "ingressOptions")
	if head.IngressConfig != nil {
		path = specPath.Child("headGroupSpec", "ingressConfig")
	}

	if head.IngressConfig != nil && head.IngressOptions != nil {
		c.Faults.add(path, "is another spelling of ingressOptions: keep one")
	}
	configured := head.IngressConfig != nil || head.IngressOptions != nil
	if configured && head.EnableIngress == nil {
		c.Warnings.add(path, "has no effect: set spec.headGroupSpec.enableIngress to true")
	}
	c.ingressOptions(path)
}

// ingressOptions only warns, because the cluster runs without its ingress. The API server's refusal shows in status too.
func (c *checker) ingressOptions(path *field.Path) {
	options := rayspec.IngressOptions(c.spec)

	host := strings.TrimPrefix(options.Host, "*.")
	if host != "" && !isDNSSubdomain(host) {
		c.Warnings.add(path.Child("host"), invalidHost, options.Host)
	}

	isRelative := options.Path != "" && !strings.HasPrefix(options.Path, "/")
	if isRelative && options.PathType != networkingv1.PathTypeImplementationSpecific {
		c.Warnings.add(path.Child("path"), "%q must start with /", options.Path)
	}

	namesSecret := slices.ContainsFunc(options.TLS, func(tls rayv1.IngressTLS) bool { return tls.SecretName != "" })
	if options.Gateway != nil && namesSecret {
		c.Warnings.add(path.Child("tls"), "a Gateway serves the certificate of its own listener: remove secretName")
	}
}
