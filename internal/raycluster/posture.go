package raycluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const restartCure = "restart all pods together, by setting spec.suspend to true and then to false"

// runningPosture is that of the head or, while there is none, of the workers that its successor must serve.
func (s *snapshot) runningPosture() (posture rayspec.Posture, running bool) {
	pods := staying(slices.Concat(s.heads, s.pods))
	if len(pods) == 0 {
		return posture, false
	}
	return s.postureOf(pods[0]), true
}

// postureOf reads a pod's record. For a pod that KubeRay made it reads the pod itself, and takes for
// the operator's only what the spec asks for: the rest is the user's own set-up.
func (s *snapshot) postureOf(pod *corev1.Pod) rayspec.Posture {
	posture, recorded := rayspec.ParsePosture(pod.Annotations[rayv1.AnnotationPosture])
	if recorded {
		return posture
	}
	if rayspec.TLSEnabled(&s.cluster.Spec) && mountedSecret(pod) == s.build.RoleSecretName(nodeTypeOf(pod)) {
		posture.TLS = rayv1.TLSProviderCertManager
	}
	if rayspec.TokenAuth(&s.cluster.Spec) && slices.ContainsFunc(pod.Spec.Containers[0].Env, isTokenMode) {
		wanted := s.build.WantedPosture(nil, false)
		posture.TokenSecret, posture.KubernetesTokens = wanted.TokenSecret, wanted.KubernetesTokens
	}
	return posture
}

func isTokenMode(variable corev1.EnvVar) bool {
	return variable.Name == rayspec.EnvAuthMode && strings.EqualFold(variable.Value, "token")
}

// choosePosture settles what the spec asks for. New pods take it only if no pod is running.
func (p *pass) choosePosture(ctx context.Context) {
	running, isRunning := p.runningPosture()
	onCertManager := running.TLS == rayv1.TLSProviderCertManager
	if !isRunning && rayspec.WantsTLS(&p.cluster.Spec, p.config.RequireTLS) {
		var err error
		if onCertManager, err = p.hasCertManagerCA(ctx); err != nil {
			p.childFailed(ctx, tlsTask, err, true)
			p.postureInDoubt = true
		}
	}
	p.wantedPosture = p.build.WantedPosture(p.headService, onCertManager)
	if !isRunning {
		p.build.Posture = p.wantedPosture
	}
}

func (p *pass) hasCertManagerCA(ctx context.Context) (bool, error) {
	if rayspec.TLSOptions(&p.cluster.Spec).Provider != "" {
		return false, nil
	}
	if err := p.optional.Require(ctx, desired.CertificateKind, p.cluster.Namespace); errors.Is(err, optional.ErrNotInstalled) || apierrors.IsForbidden(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	certificate := optional.ObjectOf(desired.CertificateKind)
	err := p.Client.Get(ctx, p.key(p.build.CACertificateName()), certificate)
	return err == nil && p.owns(certificate), client.IgnoreNotFound(err)
}

// restartRequired says what the running pods cannot take on without a full restart, or is nil.
func (s *snapshot) restartRequired() *cause {
	running, wanted := s.build.Posture, s.wantedPosture
	if len(staying(s.pods)) == 0 {
		return nil
	}
	if s.brokenCredentials != nil {
		return s.brokenCredentials
	}
	var changes []string
	if running.TLS != wanted.TLS || running.Issuer != wanted.Issuer {
		if rayspec.TLSEnabled(&s.cluster.Spec) || wanted.TLS == "" {
			changes = append(changes, "spec.tlsOptions")
		} else {
			changes = append(changes, "the operator's --require-tls")
		}
	}
	if running.TokenSecret != wanted.TokenSecret || running.KubernetesTokens != wanted.KubernetesTokens {
		changes = append(changes, "spec.authOptions")
	}
	if running.Address != wanted.Address {
		changes = append(changes, "the pods' DNS names (spec.podFQDN, which TLS implies)")
	} else if running.HeadService != wanted.HeadService || s.holdsHeadService() {
		changes = append(changes, "the head Service, by whose name the head goes")
	}
	if len(changes) == 0 {
		return nil
	}
	return &cause{reason: "SecuritySettingsChanged", message: "Running pods, and those that join them, do not follow " + strings.Join(changes, ", or ") + ": " + restartCure}
}

// dashboardUnprotected warns where a user could take the dashboard for protected, or has exposed it.
func (s *snapshot) dashboardUnprotected() *cause {
	spec := &s.cluster.Spec
	const risk = "Anyone who reaches the dashboard can run code, "
	switch own, _ := rayspec.Head(spec).Env(rayspec.EnvAuthMode); {
	case rayspec.TokenAuth(spec) && own.Value != "" && !isTokenMode(own):
		return &cause{reason: "TokenOverridden", message: risk + "because the head's own " + own.Name + " overrides spec.authOptions: remove it"}
	case s.build.Posture.Authenticates() || isTokenMode(own):
		return nil
	case rayspec.TokenAuth(spec):
		return &cause{reason: "RunningWithoutToken", message: risk + "because the pods started without the token of spec.authOptions: " + restartCure}
	case rayspec.IngressEnabled(spec):
		return &cause{reason: "IngressWithoutAuth", message: risk + "and the ingress exposes it: set spec.authOptions"}
	case s.build.Posture.TLS != "":
		return &cause{reason: "TLSWithoutAuth", message: risk + "since TLS does not cover it: set spec.authOptions"}
	}
	return nil
}
