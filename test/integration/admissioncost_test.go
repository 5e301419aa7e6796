package integration

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const mostGroups = 256

// longGroupNames are as costly to compare as names can be.
func longGroupNames(count int) []string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("g%062d", i))
	}
	return names
}

// withGroups gives an object of each kind, with worker groups of those names.
func withGroups(names []string) map[string]client.Object {
	spec := fixture.Cluster().Spec
	spec.WorkerGroupSpecs = nil
	for _, name := range names {
		spec.WorkerGroupSpecs = append(spec.WorkerGroupSpecs, fixture.Group(name, 1))
	}

	meta := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "groups"}
	job := rayv1.RayJobSpec{Entrypoint: "true", RayClusterSpec: &spec}
	return map[string]client.Object{
		rayv1.KindRayCluster: &rayv1.RayCluster{ObjectMeta: meta, Spec: spec},
		rayv1.KindRayJob:     &rayv1.RayJob{ObjectMeta: meta, Spec: job},
		rayv1.KindRayService: &rayv1.RayService{ObjectMeta: meta, Spec: rayv1.RayServiceSpec{RayClusterConfig: spec}},
		rayv1.KindRayCronJob: &rayv1.RayCronJob{
			ObjectMeta: meta,
			Spec:       rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job},
		},
	}
}

func createDry(tb testing.TB, object client.Object) error {
	return admin.Create(tb.Context(), object.DeepCopyObject().(client.Object), client.DryRunAll)
}

func TestEveryKindTakesTheMostGroupsAndNoTwoOfOneName(t *testing.T) {
	t.Parallel()
	names := longGroupNames(mostGroups)
	for kind, object := range withGroups(names) {
		assert.NoError(t, createDry(t, object), kind)
	}

	names[mostGroups-1] = names[mostGroups-2]
	for kind, object := range withGroups(names) {
		want := `workerGroupSpecs\[255\]: Duplicate value: .*"groupName":"` + names[mostGroups-1]
		if kind == rayv1.KindRayCronJob {
			want = "workerGroupSpecs: .*two worker groups have the same groupName"
		}
		assert.Regexp(t, want, createDry(t, object), kind)
	}
}

// BenchmarkAdmission reports the API server's processor time for one object.
func BenchmarkAdmission(b *testing.B) {
	for _, kind := range []string{rayv1.KindRayCluster, rayv1.KindRayCronJob} {
		for _, groups := range []int{26, mostGroups} {
			object := withGroups(longGroupNames(groups))[kind]
			b.Run(fmt.Sprint(kind, "/", groups), func(b *testing.B) {
				require.NoError(b, createDry(b, object)) // the first request compiles the rules
				before := apiServerCPUSeconds(b)
				for b.Loop() {
					require.NoError(b, createDry(b, object))
				}
				b.ReportMetric((apiServerCPUSeconds(b)-before)*1000/float64(b.N), "server-ms/op")
			})
		}
	}
}

func apiServerCPUSeconds(b *testing.B) float64 {
	text, err := kubernetes.NewForConfigOrDie(adminREST).RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	require.NoError(b, err)
	match := regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)$`).FindSubmatch(text)
	require.NotNil(b, match)
	seconds, err := strconv.ParseFloat(string(match[1]), 64)
	require.NoError(b, err)
	return seconds
}
