package caching

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

func TestLargeTemplateIsNotKeptForEachPod(t *testing.T) {
	pod := &corev1.Pod{}
	pod.Annotations = map[string]string{rayv1.AnnotationGCSStore: strings.Repeat("x", 200<<10)}
	secret := &corev1.SecretVolumeSource{SecretName: "mine"}
	pod.Spec.Volumes = []corev1.Volume{{Name: desired.TLSVolume, VolumeSource: corev1.VolumeSource{Secret: secret}}}
	for i := range 1000 {
		name := "n" + strconv.Itoa(i)
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name})
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: name})
		secret.Items = append(secret.Items, corev1.KeyToPath{Key: name, Path: name})
	}

	first := TrimPod(pod)
	second := TrimPod(pod.DeepCopy())
	assert.Len(t, second.Spec.Containers, 1000)
	assert.Same(t, &first.Spec.Containers[0], &second.Spec.Containers[0])
	assert.Equal(t, "mine", desired.MountedSecret(second))

	second.Spec.Containers = nil
	assert.Less(t, second.Size(), 5<<10)
}
