package raycluster

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const restartCure = "restart all pods together, by setting spec.suspend to true and then to false"

// runningPosture is that of the head or, while there is none, of the workers that its successor must serve.
// It is empty if no pod runs.
func (s *snapshot) runningPosture() rayspec.Posture {
	for _, pod := range slices.Concat(s.headPods, s.pods) {
		if !podstate.Terminating(pod) {
			return s.builder.PostureOf(pod)
		}
	}
	return rayspec.Posture{}
}

// choosePosture works out what the spec asks for. The error says why the TLS provider could not be told.
func (s *snapshot) choosePosture() (rayspec.Posture, error) {
	headService := s.foundHeadService
	if headService == nil {
		headService = s.builder.HeadService()
	}
	onCertManager, doubt := s.onCertManager()
	return s.builder.WantedPosture(headService, onCertManager), doubt
}

// onCertManager reports whether the cluster has been on cert-manager so far. With no pod to say so, its CA does.
func (s *snapshot) onCertManager() (bool, error) {
	if s.anyPodStays() {
		return s.builder.Posture.TLS == rayv1.TLSProviderCertManager, nil
	}
	spec := &s.cluster.Spec
	if !rayspec.WantsTLS(spec, s.builder.Config.RequireTLS) || rayspec.TLSOptions(spec).Provider != "" {
		return false, nil
	}
	err := s.missingAPIs[desired.CertificateKind]
	if errors.Is(err, optional.ErrNotInstalled) || apierrors.IsForbidden(err) {
		return false, nil
	}
	ca := children.ID{Kind: desired.CertificateKind.Kind, Name: s.builder.CACertificateName()}
	return s.existing[ca] != nil, err
}

// headNameChangesWith reports whether a new head would go by another name than was planned, now that its Service
// is as given. The plan was made from the Service as it was before an edit, or before a webhook saw it.
func (s *snapshot) headNameChangesWith(headService *corev1.Service) bool {
	planned := s.builder.Posture.HeadService
	if planned == "" || headService == nil || s.anyPodStays() {
		return false
	}
	onCertManager := s.builder.Posture.TLS == rayv1.TLSProviderCertManager
	return s.builder.WantedPosture(headService, onCertManager).HeadService != planned
}

// restartRequired says what the running pods cannot take on without a full restart, or is nil.
func (s state) restartRequired() *cause.Cause {
	if !s.anyPodStays() {
		return nil
	}
	if s.brokenCredentials != nil {
		return s.brokenCredentials
	}
	changes := s.postureChanges()
	if len(changes) == 0 {
		return nil
	}
	return cause.Newf(reasons.SecuritySettingsChanged,
		"Running pods, and those that join them, do not follow %s: %s", strings.Join(changes, ", or "), restartCure)
}

// postureChanges names the settings in which the spec differs from the running pods.
func (s *snapshot) postureChanges() []string {
	running := s.builder.Posture
	wanted := s.wantedPosture
	var changes []string

	if running.TLS != wanted.TLS || running.Issuer != wanted.Issuer {
		requiredByOperator := wanted.TLS != "" && !rayspec.TLSEnabled(&s.cluster.Spec)
		if requiredByOperator {
			changes = append(changes, "the operator's --require-tls")
		} else {
			changes = append(changes, "spec.tlsOptions")
		}
	}
	if running.TokenSecret != wanted.TokenSecret || running.KubernetesTokens != wanted.KubernetesTokens {
		changes = append(changes, "spec.authOptions")
	}
	if s.keepsFormerAddresses() {
		return changes
	}
	if running.Address != wanted.Address {
		changes = append(changes, "the pods' DNS names (spec.podFQDN, which TLS implies)")
	} else if running.HeadService != wanted.HeadService || children.HeadServiceEditWaits(s.builder, s.pods) {
		changes = append(changes, "the head Service, by whose name the head goes")
	}
	return changes
}

// keepsFormerAddresses reports whether the pods go by IP only because an earlier release took their autoscaler
// for v1, or gave no names for IPv6. Nobody has asked for anything else.
func (s *snapshot) keepsFormerAddresses() bool {
	spec := &s.cluster.Spec
	tookForV1 := rayspec.Autoscaling(spec) && rayspec.FormerAutoscalerVersion(spec) == rayv1.AutoscalerV1
	namesOnlyForIPv6 := s.builder.Config.IPv6 && s.wantedPosture.TLS == ""
	unasked := tookForV1 || namesOnlyForIPv6
	return unasked && spec.PodFQDN == nil && s.builder.Posture.Address == ""
}

// dashboardUnprotected warns where a user could take the dashboard for protected, or has exposed it.
func (s *snapshot) dashboardUnprotected() *cause.Cause {
	const risk = "Anyone who reaches the dashboard can run code, "
	spec := &s.cluster.Spec
	ownMode, _ := rayspec.Head(spec).Env(rayspec.EnvAuthMode)
	switch {
	case desired.IsTokenMode(ownMode):
		return s.gapInToken()
	case rayspec.TokenAuth(spec) && ownMode.Value != "":
		return cause.New(reasons.TokenOverridden, risk+"because the head's own "+ownMode.Name+" overrides spec.authOptions: remove it")
	case s.builder.Posture.Authenticates():
		return s.gapInToken()
	case rayspec.TokenAuth(spec):
		return cause.New(reasons.RunningWithoutToken, risk+"because the pods started without the token of spec.authOptions: "+restartCure)
	case rayspec.IngressEnabled(spec):
		return cause.New(reasons.IngressWithoutAuth, risk+"and the ingress exposes it: set spec.authOptions")
	case s.builder.Posture.TLS != "":
		return cause.New(reasons.TLSWithoutAuth, risk+"since TLS does not cover it: set spec.authOptions")
	}
	return nil
}
