package metrics

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func madeBy(owner, name string, parents []metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            name,
		Namespace:       "ns",
		UID:             types.UID(name),
		Annotations:     map[string]string{rayv1.AnnotationOwner: owner},
		OwnerReferences: parents,
	}
}

// scrapeHeld gives each metric's values by their kind, name, namespace and owner.
func scrapeHeld(t *testing.T, objects ...client.Object) map[string]map[string]float64 {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), rayv1.AddToScheme(scheme)))
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Objects{Cache: fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()})
	families, err := registry.Gather()
	require.NoError(t, err)

	values := map[string]map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = map[string]float64{}
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			values[family.GetName()][strings.Join(labels, " ")] = metric.GetGauge().GetValue()
		}
	}
	return values
}

func TestPodsAreChargedToWhatTheUserMade(t *testing.T) {
	cron := &rayv1.RayCronJob{ObjectMeta: madeBy("cy", "nightly", nil)}
	run := &rayv1.RayJob{ObjectMeta: madeBy("cy", "nightly-1", fixture.ControlledBy(cron, rayv1.KindRayCronJob))}
	job := &rayv1.RayJob{ObjectMeta: madeBy("jo", "train", nil)}
	service := &rayv1.RayService{ObjectMeta: madeBy("sue", "model", nil)}
	dev := &rayv1.RayCluster{ObjectMeta: madeBy("ann", "dev", nil)}
	paused := &rayv1.RayCluster{ObjectMeta: madeBy("", "paused", nil)}
	deleted := &rayv1.RayCluster{ObjectMeta: madeBy("ann", "deleted", nil)}

	pending := fixture.HoldingPod(dev, "pending", rayv1.NodeTypeWorker)
	pending.Spec.NodeName = ""
	stranger := fixture.HoldingPod(dev, "stranger", rayv1.NodeTypeWorker)
	stranger.OwnerReferences = nil
	objects := []client.Object{run, job, paused, pending, stranger, fixture.HoldingPod(deleted, "left", rayv1.NodeTypeHead)}
	for _, meta := range []metav1.ObjectMeta{
		dev.ObjectMeta,
		madeBy("cy", "nightly-1-a", fixture.ControlledBy(run, rayv1.KindRayJob)),
		madeBy("", "train-a", fixture.ControlledBy(job, rayv1.KindRayJob)),
		madeBy("sue", "model-a", fixture.ControlledBy(service, rayv1.KindRayService)),
		madeBy("sue", "model-b", fixture.ControlledBy(service, rayv1.KindRayService)),
	} {
		cluster := &rayv1.RayCluster{ObjectMeta: meta}
		objects = append(objects, cluster, fixture.HoldingPod(cluster, meta.Name, rayv1.NodeTypeHead))
	}

	values := scrapeHeld(t, objects...)

	assert.Equal(t, map[string]float64{
		"RayCluster dev ns ann":    1,
		"RayCluster paused ns ":    0,
		"RayCluster deleted ns ":   1,
		"RayCronJob nightly ns cy": 1,
		"RayJob train ns jo":       1,
		"RayService model ns sue":  2,
	}, values["heliostat_held_gpus"])
	assert.Equal(t, 4.0, values["heliostat_held_cpus"]["RayService model ns sue"])
	assert.Equal(t, float64(8<<30), values["heliostat_held_memory_bytes"]["RayService model ns sue"])
}

func TestLongOwnersCannotFailAScrape(t *testing.T) {
	parents := fixture.ControlledBy(&rayv1.RayService{ObjectMeta: madeBy("", "s", nil)}, rayv1.KindRayService)
	long := strings.Repeat("é", 10000)

	values := scrapeHeld(t,
		&rayv1.RayCluster{ObjectMeta: madeBy(long+"a", "a", parents)},
		&rayv1.RayCluster{ObjectMeta: madeBy(long+"b", "b", parents)})

	assert.Equal(t, map[string]float64{"RayService s ns " + strings.Repeat("é", 126) + "...": 0}, values["heliostat_held_cpus"])
}

func TestTheDashboardShowsEachHeldMetric(t *testing.T) {
	dashboard, err := os.ReadFile("../../charts/heliostat-operator/files/dashboard.json")
	require.NoError(t, err)
	shown := map[string]int{}
	for _, name := range regexp.MustCompile(`heliostat_held_\w+`).FindAllString(string(dashboard), -1) {
		shown[name]++
	}

	const views = 3 // by namespace, by owner and by object
	want := map[string]int{}
	for name := range scrapeHeld(t, fixture.Cluster()) {
		if strings.HasPrefix(name, "heliostat_held_") {
			want[name] = views
		}
	}
	assert.Len(t, want, 3)
	assert.Equal(t, want, shown)
}
