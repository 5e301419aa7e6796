package recorder

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const everyKey = ""

// secretKeys has, by the name of a Secret, the keys that become environment variables.
type secretKeys map[string][]string

func secretsNamedBy(object client.Object) secretKeys {
	named := secretKeys{}
	switch object := object.(type) {
	case *rayv1.RayJob:
		named.add(object.Spec.EnvSecret, everyKey)
		if template := object.Spec.SubmitterPodTemplate; template != nil {
			named.addPod(&template.Spec)
		}
		// The job's status quotes its log for longer than its cluster lasts.
		if object.Spec.RayClusterSpec != nil {
			named.addCluster(object.Spec.RayClusterSpec)
		}
	case *rayv1.RayCluster:
		named.addCluster(&object.Spec)
	}
	return named
}

func (k secretKeys) add(secret, key string) {
	if secret != "" {
		k[secret] = append(k[secret], key)
	}
}

func (k secretKeys) addSource(source *corev1.EnvVarSource) {
	if source != nil && source.SecretKeyRef != nil {
		k.add(source.SecretKeyRef.Name, source.SecretKeyRef.Key)
	}
}

func (k secretKeys) addCluster(spec *rayv1.RayClusterSpec) {
	for _, group := range rayspec.Groups(spec) {
		k.addPod(&group.Template.Spec)
	}
	if options := spec.GcsFaultToleranceOptions; options != nil && options.RedisPassword != nil {
		k.addSource(options.RedisPassword.ValueFrom)
	}
}

func (k secretKeys) addPod(pod *corev1.PodSpec) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			k.addSource(variable.ValueFrom)
		}
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				k.add(source.SecretRef.Name, everyKey)
			}
		}
	}
}
