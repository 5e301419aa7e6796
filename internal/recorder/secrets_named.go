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
	case *rayv1.RayCluster:
		for _, group := range rayspec.Groups(&object.Spec) {
			named.addPod(&group.Template.Spec)
		}
		if options := object.Spec.GcsFaultToleranceOptions; options != nil && options.RedisPassword != nil {
			named.addSource(options.RedisPassword.ValueFrom)
		}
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
