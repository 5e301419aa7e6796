package desired

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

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

// addTLS mounts the certificate in Ray's containers. A pod that goes by name mounts its role's, which
// exists before it does. One that goes by IP gets its own once it has an address, and waits for it.
func (b Builder) addTLS(pod *corev1.Pod, group rayspec.Group) {
	if b.Posture.TLS == "" {
		return
	}
	byName := b.RegistersByName(group)
	secret := &corev1.SecretVolumeSource{SecretName: b.RoleSecretName(group.NodeType())}
	if !byName {
		secret = &corev1.SecretVolumeSource{SecretName: PodSecretName(pod.Name), Optional: new(true)}
	}
	for _, container := range b.rayClients(pod, group) {
		mountCertificate(pod, container, secret)
	}

	if !byName {
		wait := b.certificateWaitContainer(group)
		mountCertificate(pod, &wait, secret)
		pod.Spec.InitContainers = slices.Insert(pod.Spec.InitContainers, 0, wait)
		return
	}
	if autoscaler := b.autoscalerOf(pod, group); autoscaler != nil {
		b.dialLoopback(autoscaler)
	}
}

func mountCertificate(pod *corev1.Pod, container *corev1.Container, secret *corev1.SecretVolumeSource) {
	forceEnv(container, TLSEnv()...)
	place := corev1.VolumeMount{
		Name:      TLSVolume,
		MountPath: TLSMountPath,
		ReadOnly:  true,
	}
	mount(pod, container, place, corev1.VolumeSource{Secret: secret})
}

// certificateWaitContainer holds a pod back until its certificate has the pod's IP.
func (b Builder) certificateWaitContainer(group rayspec.Group) corev1.Container {
	ray := group.RayContainer()
	return corev1.Container{
		Name:            CertificateContainerName,
		Image:           ray.Image,
		ImagePullPolicy: ray.ImagePullPolicy,
		Command:         b.shell(),
		Args:            withWaitScript("exec " + runWaitScript + ` ips="$POD_IP"`),
		Env:             append(b.headNameEnv(), fieldEnv("POD_IP", "status.podIP")),
		SecurityContext: ray.SecurityContext.DeepCopy(),
		Resources:       initResources(ray),
	}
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
