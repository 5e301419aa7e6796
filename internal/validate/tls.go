package validate

import (
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var tlsPath = specPath.Child("tlsOptions")

func (c *checker) tls() {
	options := rayspec.TLSOptions(c.spec)
	enabled := rayspec.TLSEnabled(c.spec)
	if enabled {
		c.requireGate(tlsPath, config.GateMTLS)
	}

	oneOf(c, tlsPath.Child("provider"), options.Provider, rayv1.TLSProviderBuiltIn, rayv1.TLSProviderCertManager)
	if options.IssuerRef != nil && options.Provider == rayv1.TLSProviderBuiltIn {
		c.Faults.add(tlsPath.Child("issuerRef"), "needs the provider CertManager: change the provider, or remove this field")
	}
	c.certificateDuration()

	if c.spec.TLSOptions != nil && options.Enabled == nil && !c.config.RequireTLS {
		c.Warnings.add(tlsPath.Child("enabled"), "is not set, so TLS is off: set it to true")
	}
	if enabled {
		c.handMadeTLS()
	}
}

func (c *checker) certificateDuration() {
	options := rayspec.TLSOptions(c.spec)
	if options.Duration == nil {
		return
	}

	shortest := rayspec.ShortestCertificate
	if options.Provider == rayv1.TLSProviderCertManager || options.IssuerRef != nil {
		shortest = time.Hour // cert-manager's own limit
	}
	if given := options.Duration.Duration; given < shortest || given > rayspec.LongestCertificate {
		c.Faults.add(tlsPath.Child("duration"), "is %s: use %s to %s", given, shortest, rayspec.LongestCertificate)
	}
}

// handMadeTLS finds the pieces of a user's own TLS set-up, which would clash with the operator's.
func (c *checker) handMadeTLS() {
	for _, group := range rayspec.Groups(c.spec) {
		podPath := group.Path.Child("template", "spec")
		container := group.RayContainer()
		c.handMadeTLSIn(podPath.Child("containers").Index(0), container.Env, container.VolumeMounts)

		for i := range group.Template.Spec.Volumes {
			if group.Template.Spec.Volumes[i].Name == desired.TLSVolume {
				c.Faults.add(podPath.Child("volumes").Index(i),
					"%s is the volume that spec.tlsOptions adds: remove or rename yours", desired.TLSVolume)
			}
		}
	}

	autoscaler := rayspec.AutoscalerOptions(c.spec)
	c.handMadeTLSIn(autoscalerPath, autoscaler.Env, autoscaler.VolumeMounts)
}

func (c *checker) handMadeTLSIn(container *field.Path, env []corev1.EnvVar, mounts []corev1.VolumeMount) {
	for i, variable := range env {
		if slices.ContainsFunc(desired.TLSEnv(), func(ours corev1.EnvVar) bool { return ours.Name == variable.Name }) {
			c.Faults.add(container.Child("env").Index(i), "%s is set by spec.tlsOptions: remove one of the two", variable.Name)
		}
	}
	for i, mount := range mounts {
		if mount.Name == desired.TLSVolume || path.Clean(mount.MountPath) == desired.TLSMountPath {
			c.Faults.add(container.Child("volumeMounts").Index(i),
				"spec.tlsOptions mounts %s at %s: remove one of the two", desired.TLSVolume, desired.TLSMountPath)
		}
	}
}

func (c *checker) podNames() {
	mode := rayspec.AddressMode(c.spec, rayspec.WantsTLS(c.spec, c.config.RequireTLS))
	at := specPath.Child("podFQDN", "mode")
	oneOf(c, at, mode, rayv1.PodFQDNDNSOnly, rayv1.PodFQDNRegister)
	if mode == rayv1.PodFQDNRegister && rayspec.PairsNodesByIP(c.spec) {
		c.conflictsWithAutoscalerV1().add(at,
			"%s cannot be used with autoscaler v1, which pairs nodes with pods by IP: use %s, or set %s to v2",
			mode, rayv1.PodFQDNDNSOnly, autoscalerPath.Child("version"))
	}

	// A subdomain becomes a Service's name, a name in a certificate and a word in a shell.
	for _, group := range rayspec.Workers(c.spec) {
		subdomain := group.Template.Spec.Subdomain
		if subdomain != "" && !isDNSLabel(subdomain) {
			c.Faults.add(group.Path.Child("template", "spec", "subdomain"),
				"%q is not a valid DNS label: use at most 63 characters of a-z, 0-9 and '-'", subdomain)
		}
	}
}
