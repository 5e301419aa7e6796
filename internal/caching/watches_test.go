package caching

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/leanread"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// randomPod has every field set, and some of the names that TrimPod looks for.
func randomPod(seed int64) *corev1.Pod {
	someOf := func(c randfill.Continue, names ...string) string { return names[c.Intn(len(names))] }
	pod := &corev1.Pod{}
	randfill.NewWithSeed(seed).NilChance(0.1).NumElements(1, 3).Funcs(
		func(list *corev1.ResourceList, c randfill.Continue) {
			*list = corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(c.Int63n(100), resource.DecimalSI)}
		},
		func(entries *map[string]string, c randfill.Continue) {
			*entries = map[string]string{"other": c.String(0)}
			(*entries)[someOf(c, podstate.LabelsRead...)] = c.String(0)
			(*entries)[someOf(c, podstate.AnnotationsRead...)] = c.String(0)
		},
		func(variable *corev1.EnvVar, c randfill.Continue) {
			c.FillNoCustom(variable)
			variable.Name = someOf(c, "OTHER", podstate.RayMarker, rayspec.EnvAuthMode)
		},
		func(volume *corev1.Volume, c randfill.Continue) {
			volume.Name = someOf(c, "other", desired.TLSVolume)
			c.Fill(&volume.Secret)
		},
	).Fill(pod)
	return pod
}

func podFrom(t *testing.T, encoded []byte) *corev1.Pod {
	pod := &corev1.Pod{}
	require.NoError(t, pod.Unmarshal(encoded))
	return pod
}

func TestPruningCutsNothingThatTrimPodKeeps(t *testing.T) {
	for seed := range int64(200) {
		whole, err := randomPod(seed).Marshal()
		require.NoError(t, err)
		pruned, err := unreadOfPod.Append(nil, whole)
		require.NoError(t, err)

		assert.Less(t, len(pruned), len(whole))
		require.Equal(t, TrimPod(podFrom(t, whole)), TrimPod(podFrom(t, pruned)), "seed %d", seed)
	}
}

func TestPruningKeepsTheEndOfAStreamedList(t *testing.T) {
	bookmark := &corev1.Pod{}
	bookmark.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	whole, err := bookmark.Marshal()
	require.NoError(t, err)
	pruned, err := unreadOfPod.Append(nil, whole)
	require.NoError(t, err)
	assert.Equal(t, bookmark.Annotations, podFrom(t, pruned).Annotations)
}

func clusterFrom(t *testing.T, parts leanread.Parts) *rayv1.RayCluster {
	decoded, err := decodeCluster(parts)
	require.NoError(t, err)
	usual := &rayv1.RayCluster{}
	require.NoError(t, usual.UnmarshalJSON(parts.Join()))
	assert.Equal(t, usual, decoded)
	return decoded.(*rayv1.RayCluster)
}

func TestClustersShareAnEqualSpec(t *testing.T) {
	const spec = `{"workerGroupSpecs":[{"groupName":"g","replicas":1}]}`
	first := clusterFrom(t, leanread.Parts{Metadata: `{"name":"a"}`, Spec: spec})
	second := clusterFrom(t, leanread.Parts{Metadata: `{"name":"b"}`, Spec: spec, Status: `{"state":"ready"}`})
	assert.Same(t, &first.Spec.WorkerGroupSpecs[0], &second.Spec.WorkerGroupSpecs[0])

	edited := clusterFrom(t, leanread.Parts{Metadata: `{"name":"a"}`, Spec: `{"workerGroupSpecs":[{"groupName":"g","replicas":2}]}`})
	assert.EqualValues(t, 2, *edited.Spec.WorkerGroupSpecs[0].Replicas)
}

func TestDamagedClusterSharesNothing(t *testing.T) {
	const sound = `{"rayVersion":"2.54.0"}`
	for range 2 {
		assert.NotEmpty(t, clusterFrom(t, leanread.Parts{Metadata: `{"name":"a"}`, Spec: `{"rayVersion":1}`}).DecodeError)
		assert.NotEmpty(t, clusterFrom(t, leanread.Parts{Metadata: `{"name":"a"}`, Spec: sound, Status: `{"state":1}`}).DecodeError)
		assert.Empty(t, clusterFrom(t, leanread.Parts{Metadata: `{"name":"a"}`, Spec: sound}).DecodeError)
	}
}
