package convert

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func created(t *testing.T, message *pb.RayService) *rayv1.RayService {
	service, err := ServiceObject(message, inputs)
	return stored(t, service, err)
}

func updated(t *testing.T, service *rayv1.RayService, message *pb.RayService) *rayv1.RayService {
	result, err := UpdatedService(service, created(t, message))
	return stored(t, result, err)
}

func specText(t *testing.T, service *rayv1.RayService) string {
	text, err := yaml.Marshal(service.Spec)
	require.NoError(t, err)
	return string(text)
}

// sortedSpecText leaves out the order of the lists in which an update keeps the stored one.
func sortedSpecText(t *testing.T, service *rayv1.RayService) string {
	service = service.DeepCopy()
	for _, group := range rayspec.Groups(&service.Spec.RayClusterConfig) {
		sortByText(group.RayContainer().Env)
		sortByText(group.Template.Spec.Tolerations)
		for _, volume := range group.Template.Spec.Volumes {
			if volume.Secret != nil {
				sortByText(volume.Secret.Items)
			}
			if volume.ConfigMap != nil {
				sortByText(volume.ConfigMap.Items)
			}
		}
	}
	if options := service.Spec.RayClusterConfig.AutoscalerOptions; options != nil {
		sortByText(options.Env)
	}
	return specText(t, service)
}

func sortByText[Item any](items []Item) {
	slices.SortFunc(items, func(a, b Item) int {
		first, _ := yaml.Marshal(a)
		second, _ := yaml.Marshal(b)
		return slices.Compare(first, second)
	})
}

// addExtras gives a service what somebody with kubectl might, and no message can express.
func addExtras(service *rayv1.RayService) {
	service.Spec.RayClusterDeletionDelaySeconds = new(int32(5))
	service.Spec.RayClusterConfig.TLSOptions = &rayv1.TLSOptions{Enabled: new(true)}

	pod := &service.Spec.RayClusterConfig.HeadGroupSpec.Template.Spec
	pod.NodeSelector = map[string]string{"pool": "heads"}
	pod.Containers = append(pod.Containers, corev1.Container{Name: "logs", Image: "shipper"})
	pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: "spot", Operator: "Exists"})

	ray := &pod.Containers[0]
	ray.Resources.Limits[corev1.ResourceEphemeralStorage] = resource.MustParse("9Gi")
	ray.Env = append(ray.Env, corev1.EnvVar{Name: "RAY_ADDRESS", Value: "hidden"})
	if ray.SecurityContext == nil {
		ray.SecurityContext = &corev1.SecurityContext{}
	}
	ray.SecurityContext.RunAsUser = new(int64(1000))
}

func TestAnUpdateGivesWhatACreateWouldAndKeepsTheRest(t *testing.T) {
	for seed := range seeds {
		d := seeded(seed)
		service := created(t, d.service())
		addExtras(service)

		next := d.service()
		want := created(t, next)
		addExtras(want)
		require.Equal(t, sortedSpecText(t, want), sortedSpecText(t, updated(t, service, next)), "seed %d", seed)
	}
}

func TestAnUpdateThatChangesNothingLeavesTheSpec(t *testing.T) {
	for seed := range seeds {
		message := seeded(seed).service()
		service := created(t, message)
		addExtras(service)
		requireUnchangedBy := func(update *pb.RayService) {
			require.Equal(t, specText(t, service), specText(t, updated(t, service, update)), "seed %d", seed)
		}
		requireUnchangedBy(message)
		requireUnchangedBy(ServiceMessage(service, nil))

		// KubeRay's server leaves no record of templates, and its variables in any order.
		service = created(t, message)
		delete(service.Annotations, templatesAnnotation)
		slices.Reverse(rayspec.Head(&service.Spec.RayClusterConfig).RayContainer().Env)
		requireUnchangedBy(message)
	}
}

func TestAVariableThatAnswersHideCanBeSentAgainAndChanged(t *testing.T) {
	message := minimalService()
	values := map[string]string{"TYPE": "mine", "REDIS_PASSWORD": "old"}
	message.ClusterSpec.WorkerGroupSpec[0].Environment = &pb.EnvironmentVariables{Values: values}
	service := created(t, message)
	assert.Equal(t, specText(t, service), specText(t, updated(t, service, message)))

	values["REDIS_PASSWORD"] = "new"
	assert.Equal(t, specText(t, created(t, message)), specText(t, updated(t, service, message)))
}

func TestAnUpdateKeepsOtherPeoplesMetadataAndVolumes(t *testing.T) {
	message := minimalService()
	service := created(t, message)
	service.ResourceVersion = "7"
	service.Finalizers = []string{"example.com/backup"}
	service.Labels["team"] = "vision"
	service.Annotations[rayv1.AnnotationOwner] = "alice"
	head := rayspec.Head(&service.Spec.RayClusterConfig)
	share := corev1.Volume{Name: "share", VolumeSource: corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: "nas"}}}
	memory := corev1.Volume{Name: "shm", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: "Memory"}}}
	head.Template.Spec.Volumes = []corev1.Volume{share, memory}
	head.RayContainer().VolumeMounts = []corev1.VolumeMount{{Name: "share", MountPath: "/share"}, {Name: "shm", MountPath: "/dev/shm"}}

	message.User = "bob"
	message.ClusterSpec.HeadGroupSpec.Volumes = []*pb.Volume{
		{Name: "shm", MountPath: "/dev/shm", VolumeType: pb.Volume_EMPTY_DIR.Enum(), Storage: "1Gi"},
	}
	result := updated(t, service, message)

	assert.Equal(t, "7", result.ResourceVersion)
	assert.Equal(t, service.Finalizers, result.Finalizers)
	assert.Subset(t, result.Labels, map[string]string{"team": "vision", userLabel: "bob"})
	assert.Subset(t, result.Annotations, map[string]string{rayv1.AnnotationOwner: "alice", updatedAnnotation: "2026-03-01T12:00:00Z"})
	assert.NotContains(t, result.Annotations, createdAnnotation)
	memory.EmptyDir.SizeLimit = new(resource.MustParse("1Gi"))
	assert.Equal(t, []corev1.Volume{share, memory}, result.Spec.RayClusterConfig.HeadGroupSpec.Template.Spec.Volumes)
}

func TestAnUpdateTakesItsImageAndTemplateAnew(t *testing.T) {
	for _, hasRecord := range []bool{true, false} {
		message := minimalService()
		message.ClusterSpec.HeadGroupSpec.ComputeTemplate = "gpu"
		service := created(t, message)
		rayspec.Head(&service.Spec.RayClusterConfig).RayContainer().Image = "edited"
		if !hasRecord {
			delete(service.Annotations, templatesAnnotation)
		}

		changed := inputs
		changed.Templates = maps.Clone(inputs.Templates)
		changed.Templates["gpu"] = &computetemplate.Template{Name: "gpu", CPU: 3, Memory: 4}
		wanted, err := ServiceObject(message, changed)
		require.NoError(t, err)
		result, err := UpdatedService(service, wanted)
		require.NoError(t, err)
		assert.Equal(t, specText(t, wanted), specText(t, result))
	}
}
