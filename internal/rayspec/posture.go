package rayspec

import (
	"cmp"
	"encoding/json"
	"time"

	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Posture is what all the pods of a cluster must agree on in order to talk to each other. Each pod
// records it, and new pods take that of the running ones, so it changes only at a full restart.
type Posture struct {
	// TLS is empty without TLS.
	TLS    rayv1.TLSProvider     `json:"tls,omitempty"`
	Issuer rayv1.IssuerReference `json:"issuer,omitzero"`
	// TokenSecret is the Secret with the shared token, if there is one.
	TokenSecret      string `json:"tokenSecret,omitempty"`
	KubernetesTokens bool   `json:"kubernetesTokens,omitempty"`
	// Address is empty if the pods have no DNS names.
	Address rayv1.PodFQDNMode `json:"address,omitempty"`
	// HeadService is the headless Service by whose name the head goes under RegisterAsNodeAddress.
	HeadService string `json:"headService,omitempty"`
}

// String is the value of the pods' annotation.
func (p Posture) String() string {
	text, _ := json.Marshal(p) // plain strings cannot fail
	return string(text)
}

// recentPostures spares parsing the same text for every pod of a cluster.
var recentPostures = lru.New(64)

// ParsePosture reads a pod's annotation.
func ParsePosture(text string) (Posture, bool) {
	if known, found := recentPostures.Get(text); found {
		return known.(Posture), true
	}
	var posture Posture
	if err := json.Unmarshal([]byte(text), &posture); err != nil {
		return posture, false
	}
	recentPostures.Add(text, posture)
	return posture, true
}

// Authenticates reports whether Ray demands a token.
func (p Posture) Authenticates() bool { return p.TokenSecret != "" || p.KubernetesTokens }

// Names that Ray gives to its security settings.
const (
	EnvUseTLS        = "RAY_USE_TLS"
	EnvAuthMode      = "RAY_AUTH_MODE"
	EnvAuthToken     = "RAY_AUTH_TOKEN"
	ParamNodeAddress = "node-ip-address"
)

// The bounds and default of tlsOptions.duration.
const (
	ShortestCertificate = 2 * time.Minute
	DefaultCertificate  = 365 * 24 * time.Hour
	LongestCertificate  = 5 * DefaultCertificate
)

// TLSOptions gives the spec's options, or empty ones.
func TLSOptions(spec *rayv1.RayClusterSpec) rayv1.TLSOptions {
	return ptr.Deref(spec.TLSOptions, rayv1.TLSOptions{})
}

// TLSEnabled reports whether the spec itself asks for TLS.
func TLSEnabled(spec *rayv1.RayClusterSpec) bool { return ptr.Deref(TLSOptions(spec).Enabled, false) }

// WantsTLS reports whether the operator is to set TLS up. A set-up of the user's own meets the requirement.
func WantsTLS(spec *rayv1.RayClusterSpec, required bool) bool {
	if TLSEnabled(spec) {
		return true
	}
	own, _ := Head(spec).Env(EnvUseTLS)
	return required && !Truthy(own.Value)
}

// CertificateLifetime is tlsOptions.duration, or the default if that is absent or invalid.
func CertificateLifetime(spec *rayv1.RayClusterSpec) time.Duration {
	given := TLSOptions(spec).Duration
	if given == nil || given.Duration < ShortestCertificate || given.Duration > LongestCertificate {
		return DefaultCertificate
	}
	return given.Duration
}

// Issuer is tlsOptions.issuerRef with its defaults, or empty.
func Issuer(spec *rayv1.RayClusterSpec) rayv1.IssuerReference {
	given := TLSOptions(spec).IssuerRef
	if given == nil {
		return rayv1.IssuerReference{}
	}
	return rayv1.IssuerReference{
		Name:  given.Name,
		Kind:  cmp.Or(given.Kind, "Issuer"),
		Group: cmp.Or(given.Group, "cert-manager.io"),
	}
}

// TokenAuth reports whether the spec asks for a token, which `authOptions: {}` does.
func TokenAuth(spec *rayv1.RayClusterSpec) bool {
	return spec.AuthOptions != nil && spec.AuthOptions.Mode != rayv1.AuthModeDisabled
}

// PairsNodesByIP reports whether the cluster runs autoscaler v1, which finds a node's pod by its IP.
func PairsNodesByIP(spec *rayv1.RayClusterSpec) bool {
	return Autoscaling(spec) && AutoscalerVersion(spec) == rayv1.AutoscalerV1
}

// AddressMode is podFQDN.mode, or else RegisterAsNodeAddress if TLS or IPv6 implies names, or else empty.
func AddressMode(spec *rayv1.RayClusterSpec, namesImplied bool) rayv1.PodFQDNMode {
	switch {
	case spec.PodFQDN != nil:
		return cmp.Or(spec.PodFQDN.Mode, rayv1.PodFQDNDNSOnly)
	case namesImplied && !PairsNodesByIP(spec):
		return rayv1.PodFQDNRegister
	}
	return ""
}
