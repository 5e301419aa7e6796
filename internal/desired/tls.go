package desired

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Where a pod finds its certificate.
const (
	TLSVolume    = "ray-tls"
	TLSMountPath = "/etc/ray/tls"
)

// TLSEnv is the variables that turn TLS on in Ray.
func TLSEnv() []corev1.EnvVar {
	return []corev1.EnvVar{
		env(rayspec.EnvUseTLS, "1"),
		env("RAY_TLS_SERVER_CERT", TLSMountPath+"/"+pki.CertificateFile),
		env("RAY_TLS_SERVER_KEY", TLSMountPath+"/"+pki.KeyFile),
		env("RAY_TLS_CA_CERT", TLSMountPath+"/"+pki.TrustFile),
	}
}

// Leaf is a certificate that the cluster needs.
type Leaf struct {
	// Secret holds it, and Certificate asks cert-manager for it.
	Secret, Certificate string
	Component           string
	Names               pki.Names
}

// RoleSecretName is the Secret that the pods of one node type share.
func (b Builder) RoleSecretName(nodeType string) string {
	return "ray-" + nodeType + "-secret-" + b.Cluster.Name
}

// PodSecretName is the Secret of a pod that goes by IP.
func PodSecretName(pod string) string { return "ray-tls-" + pod }

// CASecretName is the Secret with the CA's key. No pod mounts it.
func (b Builder) CASecretName() string {
	return b.Cluster.Name + "-ca-secret-" + first(string(b.Cluster.UID), 8)
}

func loopback() pki.Names { return pki.Names{DNS: []string{"localhost"}, IPs: []string{"127.0.0.1"}} }

func (b Builder) roleLeaf(nodeType string, names pki.Names) Leaf {
	return Leaf{b.RoleSecretName(nodeType), "ray-" + nodeType + "-cert-" + b.Cluster.Name, nodeType + "-certificate", loopback().With(names)}
}

// HeadLeaf is valid for every spelling of the head Service's name, and for the head's own.
func (b Builder) HeadLeaf() Leaf {
	service := b.HeadServiceName()
	inNamespace := service + "." + b.Cluster.Namespace
	return b.roleLeaf(rayv1.NodeTypeHead, pki.Names{DNS: []string{service, inNamespace, inNamespace + ".svc", b.headFQDN(), b.headNodeName()}})
}

// WorkerLeaf is valid for any worker of the cluster's own subdomain and of the others given, so scaling needs no new one.
func (b Builder) WorkerLeaf(subdomains []string) Leaf {
	var names pki.Names
	for _, subdomain := range append([]string{b.WorkerServiceName()}, subdomains...) {
		names.DNS = append(names.DNS, b.WildcardName(subdomain))
	}
	return b.roleLeaf(rayv1.NodeTypeWorker, names)
}

// WildcardName covers the pods of a subdomain.
func (b Builder) WildcardName(subdomain string) string { return "*." + b.serviceFQDN(subdomain) }

// PodLeaf is the certificate of one pod that goes by IP. group is zero if the spec no longer has it.
func (b Builder) PodLeaf(pod *corev1.Pod, group rayspec.Group) Leaf {
	names := loopback().With(pki.Names{IPs: PodIPs(pod)})
	if pod.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead {
		names = names.With(b.HeadLeaf().Names)
	}
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain != "" {
		names = names.With(pki.Names{DNS: []string{pod.Spec.Hostname + "." + b.serviceFQDN(pod.Spec.Subdomain)}})
	}
	// An issuer that others trust too must not be made to sign whatever name a spec holds.
	if own := group.Params[rayspec.ParamNodeAddress]; b.Posture.Issuer.Name == "" {
		if address, err := netip.ParseAddr(own); err == nil {
			names = names.With(pki.Names{IPs: []string{address.WithZone("").Unmap().String()}})
		} else if len(validation.IsDNS1123Subdomain(own)) == 0 {
			names = names.With(pki.Names{DNS: []string{own}})
		}
	}
	return Leaf{PodSecretName(pod.Name), PodSecretName(pod.Name), "pod-certificate", names}
}

// PodIPs lists a pod's addresses, of both families.
func PodIPs(pod *corev1.Pod) []string {
	var ips []string
	if pod.Status.PodIP != "" {
		ips = append(ips, pod.Status.PodIP)
	}
	for _, ip := range pod.Status.PodIPs {
		if !slices.Contains(ips, ip.IP) {
			ips = append(ips, ip.IP)
		}
	}
	return ips
}

// addTLS mounts the certificate in Ray's containers. A pod that goes by name mounts its role's, which
// exists before it does. One that goes by IP gets its own once it has an address, and waits for it.
func (b Builder) addTLS(pod *corev1.Pod, group rayspec.Group) {
	if b.Posture.TLS == "" {
		return
	}
	secret := &corev1.SecretVolumeSource{SecretName: b.RoleSecretName(group.NodeType())}
	equip := func(container *corev1.Container) {
		forceEnv(container, TLSEnv()...)
		mount(pod, container, corev1.VolumeMount{Name: TLSVolume, MountPath: TLSMountPath, ReadOnly: true}, corev1.VolumeSource{Secret: secret})
	}
	for _, container := range b.rayClients(pod, group) {
		equip(container)
	}
	if b.RegistersByName(group) {
		if autoscaler := b.autoscalerOf(pod, group); autoscaler != nil {
			// This makes it dial the GCS on loopback, and not on the pod's IP, which is in no certificate.
			forceEnv(autoscaler, env("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0"))
		}
		return
	}
	secret.SecretName, secret.Optional = PodSecretName(pod.Name), new(true)
	ray := group.RayContainer()
	wait := corev1.Container{
		Name:            CertificateContainerName,
		Image:           ray.Image,
		ImagePullPolicy: ray.ImagePullPolicy,
		Command:         b.shell(),
		Args:            withWaitScript("exec " + runWaitScript + ` ips="$POD_IP"`),
		Env:             append(b.headNameEnv(), fieldEnv("POD_IP", "status.podIP")),
		SecurityContext: ray.SecurityContext.DeepCopy(),
		Resources:       fixedResources("200m", "64Mi"),
	}
	equip(&wait)
	pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, wait)
}

// MountedSecret is the name of the Secret that a pod has its certificate from, or empty.
func MountedSecret(pod *corev1.Pod) string {
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		if volume.Name == TLSVolume && volume.Secret != nil {
			return volume.Secret.SecretName
		}
	}
	return ""
}

// MountsRoleSecret reports whether a pod has the certificate that all heads, or all workers, share.
func (b Builder) MountsRoleSecret(pod *corev1.Pod) bool {
	return MountedSecret(pod) == b.RoleSecretName(pod.Labels[rayv1.LabelNodeType])
}
