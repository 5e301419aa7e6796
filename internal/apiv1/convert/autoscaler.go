package convert

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

const (
	autoscalerCPU    = "500m"
	autoscalerMemory = "512Mi"
)

func (b *builder) autoscaler(path *field.Path, message *pb.AutoscalerOptions) *rayv1.AutoscalerOptions {
	b.oneOf(path.Child("upscalingMode"), message.UpscalingMode, "Default", "Aggressive", "Conservative")
	options := &rayv1.AutoscalerOptions{
		IdleTimeoutSeconds: unlessZero(max(message.IdleTimeoutSeconds, 0)),
		UpscalingMode:      unlessZero(message.UpscalingMode),
		Image:              unlessZero(message.Image),
		Env:                b.plainVariables(path.Child("envs"), message.Envs),
		EnvFrom:            b.wholeSources(path.Child("envs", "valuesFrom"), message.Envs.GetValuesFrom()),
		VolumeMounts:       b.mounts(path.Child("volumes"), message.Volumes),
	}
	if strings.EqualFold(message.ImagePullPolicy, string(corev1.PullAlways)) {
		options.ImagePullPolicy = new(corev1.PullAlways)
	}
	if message.Cpu != "" || message.Memory != "" {
		options.Resources = new(b.size(path, cmp.Or(message.Cpu, autoscalerCPU), cmp.Or(message.Memory, autoscalerMemory)))
	}
	return options
}

// size reads the fields cpu and memory of the message at a path.
func (b *builder) size(path *field.Path, cpu, memory string) corev1.ResourceRequirements {
	return guaranteed(corev1.ResourceList{
		corev1.ResourceCPU:    b.quantity(path.Child("cpu"), cpu),
		corev1.ResourceMemory: b.quantity(path.Child("memory"), memory),
	})
}

// wholeSources takes every key of each ConfigMap and Secret, and drops other sources.
func (b *builder) wholeSources(path *field.Path, messages map[string]*pb.EnvValueFrom) []corev1.EnvFromSource {
	var sources []corev1.EnvFromSource
	for _, key := range sortedKeys(messages) {
		message := messages[key]
		switch message.GetSource() {
		case pb.EnvValueFrom_CONFIGMAP:
			source := &corev1.ConfigMapEnvSource{LocalObjectReference: b.reference(path.Key(key), message)}
			sources = append(sources, corev1.EnvFromSource{ConfigMapRef: source})
		case pb.EnvValueFrom_SECRET:
			source := &corev1.SecretEnvSource{LocalObjectReference: b.reference(path.Key(key), message)}
			sources = append(sources, corev1.EnvFromSource{SecretRef: source})
		}
	}
	return sources
}

func autoscalerMessage(options *rayv1.AutoscalerOptions, headVolumes []corev1.Volume) *pb.AutoscalerOptions {
	message := &pb.AutoscalerOptions{
		IdleTimeoutSeconds: ptr.Deref(options.IdleTimeoutSeconds, 0),
		UpscalingMode:      ptr.Deref(options.UpscalingMode, ""),
		Image:              ptr.Deref(options.Image, ""),
		ImagePullPolicy:    pullPolicyMessage(ptr.Deref(options.ImagePullPolicy, "")),
		Envs:               autoscalerVariablesMessage(options),
		Volumes:            volumeMessages(options.VolumeMounts, headVolumes),
	}
	if options.Resources != nil {
		message.Cpu = quantityText(options.Resources.Limits, corev1.ResourceCPU)
		message.Memory = quantityText(options.Resources.Limits, corev1.ResourceMemory)
	}
	return message
}

func autoscalerVariablesMessage(options *rayv1.AutoscalerOptions) *pb.EnvironmentVariables {
	values := variablesMessage(options.Env, nil).GetValues()
	sources := map[string]*pb.EnvValueFrom{}
	for i, source := range options.EnvFrom {
		if source.ConfigMapRef != nil {
			sources[strconv.Itoa(i)] = &pb.EnvValueFrom{Source: pb.EnvValueFrom_CONFIGMAP, Name: source.ConfigMapRef.Name}
		}
		if source.SecretRef != nil {
			sources[strconv.Itoa(i)] = &pb.EnvValueFrom{Source: pb.EnvValueFrom_SECRET, Name: source.SecretRef.Name}
		}
	}

	if len(values)+len(sources) == 0 {
		return nil
	}
	return &pb.EnvironmentVariables{Values: values, ValuesFrom: sources}
}

// quantityText is empty for a resource that the list lacks.
func quantityText(amounts corev1.ResourceList, name corev1.ResourceName) string {
	quantity, isSet := amounts[name]
	if !isSet {
		return ""
	}
	return quantity.String()
}
