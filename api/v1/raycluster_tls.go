package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PodFQDNMode says what the pods' DNS names are used for.
// +kubebuilder:validation:Enum=DNSOnly;RegisterAsNodeAddress
type PodFQDNMode string

// The values of podFQDN.mode.
const (
	PodFQDNDNSOnly  PodFQDNMode = "DNSOnly"
	PodFQDNRegister PodFQDNMode = "RegisterAsNodeAddress"
)

// PodFQDN gives each worker the DNS name <pod>.<cluster>-headless.<namespace>.svc.<domain>.
type PodFQDN struct {
	// Mode DNSOnly makes the names resolve. RegisterAsNodeAddress also has Ray's nodes reach each
	// other by name, the head by its Service's; it cannot be used with autoscaler v1.
	// +kubebuilder:default=DNSOnly
	Mode PodFQDNMode `json:"mode,omitempty"`
}

// TLSProvider is who issues a cluster's certificates.
// +kubebuilder:validation:Enum=BuiltIn;CertManager
type TLSProvider string

// The values of tlsOptions.provider.
const (
	TLSProviderBuiltIn     TLSProvider = "BuiltIn"
	TLSProviderCertManager TLSProvider = "CertManager"
)

// TLSOptions encrypts and authenticates the gRPC traffic between Ray's processes. It does not cover
// the dashboard: see authOptions.
type TLSOptions struct {
	// Enabled turns mutual TLS on. A running cluster changes over at its next full restart.
	Enabled *bool `json:"enabled,omitempty"`
	// Provider is BuiltIn, a CA that the operator keeps for this cluster alone, or CertManager. The
	// default is BuiltIn, unless issuerRef is set or the cluster already has cert-manager objects.
	Provider TLSProvider `json:"provider,omitempty"`
	// IssuerRef is a cert-manager issuer of yours, in place of a CA for this cluster alone. Everything
	// that it signs is trusted by the cluster.
	IssuerRef *IssuerReference `json:"issuerRef,omitempty"`
	// Duration is how long a certificate lasts, such as 2160h. The default is a year. Certificates are
	// renewed half-way through.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?[hms]){1,2}([0-9]{1,6}s)?$')",message="write duration in hours, minutes and seconds, such as 2160h: there is no unit for days"
	Duration *metav1.Duration `json:"duration,omitempty"`
	// RestartBeforeExpiry replaces pods whose certificate is near its end, workers a few at a time and
	// the head last. Ray does not reload certificates, so without this you must restart them yourself.
	RestartBeforeExpiry bool `json:"restartBeforeExpiry,omitempty"`
}

// IssuerReference names a cert-manager issuer.
type IssuerReference struct {
	// Name of the issuer.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Kind is Issuer (the default), ClusterIssuer, or the kind of an external issuer.
	Kind string `json:"kind,omitempty"`
	// Group is cert-manager.io (the default), or the group of an external issuer.
	Group string `json:"group,omitempty"`
}

// TLSStatus describes the certificates that a cluster runs with.
type TLSStatus struct {
	// Provider is who issues them.
	Provider TLSProvider `json:"provider"`
	// CertificateExpiry is when the first certificate that a pod has loaded expires. With no pods it is
	// that of the certificate that they would load.
	CertificateExpiry *metav1.Time `json:"certificateExpiry,omitempty"`
	// CAExpiry is when the CA that signs them expires.
	CAExpiry *metav1.Time `json:"caExpiry,omitempty"`
}
