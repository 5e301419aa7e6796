package convert

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	headContainer   = "ray-head"
	workerContainer = "ray-worker"

	defaultImage = "rayproject/ray:"
)

// Answers leave out the labels and annotations that this API, the operator or the platform sets.
var (
	hiddenLabels = []string{
		rayv1.LabelAppName, rayv1.LabelCreatedBy, rayv1.LabelCluster, rayv1.LabelGroup, rayv1.LabelIdentifier,
		rayv1.LabelIsRayNode, rayv1.LabelNodeType, "ray.io/cluster-dashboard",
	}
	hiddenAnnotations = []string{
		rayspec.AnnotationSentImage, computetemplate.NameKey, "ray.io/health-state", rayv1.AnnotationFaultTolerance, "openshift.io/scc",
		"cni.projectcalico.org/podIP", "cni.projectcalico.org/podIPs", "cni.projectcalico.org/containerID",
		"k8s.v1.cni.cncf.io/network-status", "k8s.v1.cni.cncf.io/networks-status",
	}
)

// group is what the head's message and a worker group's both say about their pods.
type group interface {
	GetComputeTemplate() string
	GetImage() string
	GetImagePullPolicy() string
	GetImagePullSecret() string
	GetServiceAccount() string
	GetVolumes() []*pb.Volume
	GetEnvironment() *pb.EnvironmentVariables
	GetAnnotations() map[string]string
	GetLabels() map[string]string
	GetSecurityContext() *pb.SecurityContext
}

// clusterSettings are what a cluster's groups take from the message around its spec.
type clusterSettings struct {
	version   string
	variables []corev1.EnvVar
	// serves adds Serve's ports to the head.
	serves bool
}

// pod completes the container that runs Ray, and makes a pod of it.
func (b *builder) pod(path *field.Path, message group, cluster clusterSettings, ray corev1.Container) corev1.PodTemplateSpec {
	template := b.template(path.Child("compute_template"), message.GetComputeTemplate())
	if cluster.version == "" {
		b.require(path.Child("image"), message.GetImage(), "name an image, or set the version to get Ray's own")
	}
	b.oneOf(path.Child("imagePullPolicy"), message.GetImagePullPolicy(), string(corev1.PullAlways), string(corev1.PullIfNotPresent))

	ray.Image = cmp.Or(message.GetImage(), defaultImage+cluster.version)
	ray.ImagePullPolicy = cmp.Or(corev1.PullPolicy(message.GetImagePullPolicy()), corev1.PullIfNotPresent)
	ray.Resources = b.resources(path.Child("compute_template"), template)
	ray.Env = slices.Concat(ray.Env, cluster.variables, b.variables(path.Child("environment"), message.GetEnvironment()))
	ray.VolumeMounts = b.mounts(path.Child("volumes"), message.GetVolumes())
	ray.SecurityContext = securityContextObject(message.GetSecurityContext())

	pod := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:         []corev1.Container{ray},
		Volumes:            b.volumes(path.Child("volumes"), message.GetVolumes()),
		Tolerations:        podTolerations(template),
		ServiceAccountName: message.GetServiceAccount(),
	}}
	if account := message.GetServiceAccount(); account != "" {
		b.check(path.Child("service_account"), account, validation.IsDNS1123Subdomain)
	}
	if secret := message.GetImagePullSecret(); secret != "" {
		pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: secret}}
	}

	pod.Labels = maps.Clone(message.GetLabels())
	pod.Annotations = map[string]string{
		rayspec.AnnotationSentImage: message.GetImage(),
		computetemplate.NameKey:     message.GetComputeTemplate(),
	}
	maps.Copy(pod.Annotations, b.annotations(path.Child("annotations"), message.GetAnnotations()))
	return pod
}

// podMessage describes a pod. A worker group's message has all the fields for that, so it serves for the head too.
func podMessage(pod *corev1.PodTemplateSpec, containerName string, hiddenVariables []string) *pb.WorkerGroupSpec {
	message := &pb.WorkerGroupSpec{
		ComputeTemplate: pod.Annotations[computetemplate.NameKey],
		Image:           pod.Annotations[rayspec.AnnotationSentImage],
		ServiceAccount:  pod.Spec.ServiceAccountName,
		Annotations:     without(pod.Annotations, hiddenAnnotations),
		Labels:          without(pod.Labels, hiddenLabels),
	}
	if len(pod.Spec.ImagePullSecrets) > 0 {
		message.ImagePullSecret = pod.Spec.ImagePullSecrets[0].Name
	}
	if len(pod.Spec.Containers) == 0 {
		return message
	}

	ray := &pod.Spec.Containers[0]
	message.Volumes = volumeMessages(ray.VolumeMounts, pod.Spec.Volumes)
	message.ImagePullPolicy = pullPolicyMessage(ray.ImagePullPolicy)
	if ray.Name == containerName {
		message.Environment = variablesMessage(ray.Env, hiddenVariables)
		message.SecurityContext = securityContextMessage(ray.SecurityContext)
	}
	return message
}

func pullPolicyMessage(policy corev1.PullPolicy) string {
	if policy != corev1.PullAlways {
		return ""
	}
	return string(policy)
}

func securityContextObject(message *pb.SecurityContext) *corev1.SecurityContext {
	if message == nil {
		return nil
	}

	security := &corev1.SecurityContext{Privileged: message.Privileged}
	if message.Capabilities != nil {
		security.Capabilities = &corev1.Capabilities{
			Add:  retyped[corev1.Capability](message.Capabilities.Add),
			Drop: retyped[corev1.Capability](message.Capabilities.Drop),
		}
	}
	return security
}

func securityContextMessage(security *corev1.SecurityContext) *pb.SecurityContext {
	if security == nil {
		return nil
	}

	message := &pb.SecurityContext{Privileged: security.Privileged}
	if security.Capabilities != nil {
		message.Capabilities = &pb.Capabilities{
			Add:  retyped[string](security.Capabilities.Add),
			Drop: retyped[string](security.Capabilities.Drop),
		}
	}
	return message
}

func retyped[To, From ~string](words []From) []To {
	var converted []To
	for _, word := range words {
		converted = append(converted, To(word))
	}
	return converted
}
