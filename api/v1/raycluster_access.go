package v1

import networkingv1 "k8s.io/api/networking/v1"

// AuthMode is how Ray authenticates clients.
// +kubebuilder:validation:Enum=disabled;token
type AuthMode string

// The values of authOptions.mode.
const (
	AuthModeDisabled AuthMode = "disabled"
	AuthModeToken    AuthMode = "token"
)

// AuthOptions makes Ray demand a token from every client.
type AuthOptions struct {
	// Mode is token (the default, which needs Ray 2.52) or disabled.
	Mode AuthMode `json:"mode,omitempty"`
	// SecretName is a Secret of yours with the key auth_token. Without it a token is generated, in a
	// Secret named after the cluster.
	SecretName *string `json:"secretName,omitempty"`
	// EnableK8sTokenAuth makes Ray accept Kubernetes service account tokens in place of a shared
	// one. It needs Ray 2.55, and RBAC that you supply.
	EnableK8sTokenAuth *bool `json:"enableK8sTokenAuth,omitempty"`
}

// NetworkPolicyMode says which directions of traffic are restricted.
// +kubebuilder:validation:Enum=DenyAll;DenyAllIngress;DenyAllEgress
type NetworkPolicyMode string

// The values of networkPolicy.mode.
const (
	NetworkPolicyDenyAll        NetworkPolicyMode = "DenyAll"
	NetworkPolicyDenyAllIngress NetworkPolicyMode = "DenyAllIngress"
	NetworkPolicyDenyAllEgress  NetworkPolicyMode = "DenyAllEgress"
)

// NetworkPolicyConfig isolates a cluster's pods. Traffic among them is always allowed.
type NetworkPolicyConfig struct {
	// Mode says which directions of traffic are restricted.
	// +kubebuilder:default=DenyAll
	Mode NetworkPolicyMode `json:"mode,omitempty"`
	// Head is what else the head may receive and send.
	Head *NetworkPolicyRules `json:"head,omitempty"`
	// Worker is what else workers may receive and send.
	Worker *NetworkPolicyRules `json:"worker,omitempty"`
	// WorkerGroups gives single groups rules of their own, in place of worker.
	// +listType=map
	// +listMapKey=groupName
	WorkerGroups []WorkerGroupNetworkPolicyRules `json:"workerGroups,omitempty"`
}

// NetworkPolicyRules is traffic to allow.
type NetworkPolicyRules struct {
	// IngressRules is incoming traffic to allow, as in a NetworkPolicy.
	IngressRules []networkingv1.NetworkPolicyIngressRule `json:"ingressRules,omitempty"`
	// EgressRules is outgoing traffic to allow, as in a NetworkPolicy.
	EgressRules []networkingv1.NetworkPolicyEgressRule `json:"egressRules,omitempty"`
}

// WorkerGroupNetworkPolicyRules is traffic to allow for one worker group.
type WorkerGroupNetworkPolicyRules struct {
	// GroupName is the worker group that the rules are for.
	GroupName          string `json:"groupName"`
	NetworkPolicyRules `json:",inline"`
}

// IngressOptions shapes the way in to Ray's dashboard.
type IngressOptions struct {
	// Host is the name to answer for. The default is any.
	Host string `json:"host,omitempty"`
	// Path is the path to answer for. The default is /.
	Path string `json:"path,omitempty"`
	// PathType is how path is matched. The default is Prefix.
	// +kubebuilder:validation:Enum=Exact;Prefix;ImplementationSpecific
	PathType networkingv1.PathType `json:"pathType,omitempty"`
	// TLS makes the ingress controller serve HTTPS.
	TLS []IngressTLS `json:"tls,omitempty"`
	// Gateway asks for a Gateway API HTTPRoute on that Gateway, in place of an Ingress.
	Gateway *GatewayReference `json:"gateway,omitempty"`
}

// GatewayReference names a Gateway.
type GatewayReference struct {
	// Name of the Gateway.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace of the Gateway. The default is the cluster's.
	Namespace string `json:"namespace,omitempty"`
	// SectionName is one listener of the Gateway. The default is all that allow the route.
	SectionName string `json:"sectionName,omitempty"`
}

// IngressTLS is a certificate for an ingress controller to serve.
type IngressTLS struct {
	// Hosts are the names that the certificate is for.
	Hosts []string `json:"hosts,omitempty"`
	// SecretName is the Secret with the certificate and its key.
	SecretName string `json:"secretName,omitempty"`
}
