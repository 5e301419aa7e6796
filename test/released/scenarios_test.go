package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

// scenario brings a namespace to the state that is to be recorded.
type scenario struct {
	flags []string
	play  func(*recorder)
}

// specialScenarios are the objects in mid-flight, and the examples that need more than to be applied.
var specialScenarios = map[string]scenario{
	"example-cert-manager": {play: certManagerExample},
	"example-cron-job":     {play: cronExample},
	"example-gang":         {play: example("gang"), flags: []string{"--batch-scheduler=yunikorn"}},

	"certificate-per-pod": {play: certificatePerPod},
	"http-job":            {play: httpJob},
	"rolling-update":      {play: rollingUpdate},
	"rotated-ca":          {play: rotatedCA},
	"upgrade-pending":     {play: upgradePending},
	"upgrade-switched":    {play: upgradeSwitched},
	"upgrade-incremental": {play: upgradeIncremental},
}

func allScenarios(t *testing.T) map[string]scenario {
	paths, err := filepath.Glob(filepath.Join(*checkout, "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)

	scenarios := map[string]scenario{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		scenarios["example-"+name] = scenario{play: example(name)}
	}
	for name, special := range specialScenarios {
		scenarios[name] = special
	}
	return scenarios
}

func example(name string) func(*recorder) {
	return func(r *recorder) { r.awaitWorking(r.apply(name)) }
}

// apply creates the objects of an example, and returns the last.
func (r *recorder) apply(example string) *unstructured.Unstructured {
	text, err := os.ReadFile(filepath.Join(*checkout, "examples", example+".yaml"))
	require.NoError(r.T, err)

	var object *unstructured.Unstructured
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		object = &unstructured.Unstructured{}
		require.NoError(r.T, yaml.Unmarshal([]byte(document), object))
		r.Create(object)
	}
	return object
}

func (r *recorder) awaitWorking(object *unstructured.Unstructured) {
	switch object.GetKind() {
	case rayv1.KindRayCluster:
		r.Name = object.GetName()
		r.AwaitReady()
	case rayv1.KindRayJob:
		r.AwaitRayStatus(object.GetName(), "RUNNING")
	case rayv1.KindRayService:
		r.Eventually(func(t *assert.CollectT) {
			service := &rayv1.RayService{}
			require.NoError(t, r.Get(object.GetName(), service))
			assert.Equal(t, "Serving", service.Status.Reason, service.Status.Message)
		})
	default:
		r.T.Fatalf("an example that ends with a %s needs an entry in specialScenarios", object.GetKind())
	}
}

func cronExample(r *recorder) {
	r.awaitWorking(r.apply("demo"))
	name := r.apply("cron-job").GetName()
	r.Eventually(func(t *assert.CollectT) {
		cron := &rayv1.RayCronJob{}
		require.NoError(t, r.Get(name, cron))
		assert.NotEmpty(t, cron.Status.Conditions)
	})
}

func certManagerExample(r *recorder) {
	cluster := r.apply("cert-manager")
	authority, err := pki.NewAuthority("team", nil, time.Now())
	require.NoError(r.T, err)

	for _, name := range []string{"ray-head-cert-", "ray-worker-cert-"} {
		certificate := &unstructured.Unstructured{}
		certificate.SetAPIVersion("cert-manager.io/v1")
		certificate.SetKind("Certificate")
		r.Eventually(func(t *assert.CollectT) { assert.NoError(t, r.Get(name+cluster.GetName(), certificate)) })
		r.issue(certificate, authority)
	}
	r.awaitWorking(cluster)
}

// issue does what cert-manager does for a Certificate.
func (r *recorder) issue(certificate *unstructured.Unstructured, authority *pki.Authority) {
	var names pki.Names
	names.DNS, _, _ = unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	names.IPs, _, _ = unstructured.NestedStringSlice(certificate.Object, "spec", "ipAddresses")
	files, err := authority.Issue(names, 2160*time.Hour, time.Now())
	require.NoError(r.T, err)

	secret := &corev1.Secret{Type: corev1.SecretTypeTLS, Data: files}
	secret.Name, _, _ = unstructured.NestedString(certificate.Object, "spec", "secretName")
	secret.Labels, _, _ = unstructured.NestedStringMap(certificate.Object, "spec", "secretTemplate", "labels")
	secret.Annotations = map[string]string{"cert-manager.io/certificate-name": certificate.GetName()}
	r.Create(secret)
	r.world.giveStatus(r.T.Context(), certificate, map[string]any{"conditions": trueConditions("Ready")})
}

// certificatePerPod also sets the inputs of a pod's spec hash that no example sets.
func certificatePerPod(r *recorder) {
	unusual := func(cluster *rayv1.RayCluster) {
		workers := fixture.Workers(cluster)
		workers.RayStartParams = map[string]string{"num-cpus": "3"}
		workers.Labels = map[string]string{"zone": "a"}
		workers.Template.Spec.Tolerations = []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
	}
	r.CreateCluster(
		fixture.TLS, fixture.Autoscaler(rayv1.AutoscalerV1), fixture.PodFQDN(rayv1.PodFQDNDNSOnly), fixture.Recreate, unusual)
	r.AwaitReady()
}

func httpJob(r *recorder) {
	r.Create(fixture.Job(rayv1.HTTPMode, "python train.py", fixture.Token))
	r.AwaitRayStatus("j", "RUNNING")
}

// rollingUpdate stops with one new worker ready, one new worker Pending, and two old ones.
func rollingUpdate(r *recorder) {
	r.CreateCluster(fixture.Replicas(4), fixture.Rolling("1", "0"))
	r.AwaitReady()

	const newImage = "rayproject/ray:next"
	r.startsLeft.Store(1)
	r.Edit(func(cluster *rayv1.RayCluster) { fixture.WorkerContainer(cluster).Image = newImage })
	r.Eventually(func(t *assert.CollectT) {
		replaced := 0
		for _, pod := range r.Pods(rayv1.NodeTypeWorker) {
			if pod.Spec.Containers[0].Image == newImage {
				replaced++
			}
		}
		assert.Equal(t, 2, replaced)
	})
	r.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue)
}

// rotatedCA stops with the head and one worker on the former CA, and one worker on the new one.
func rotatedCA(r *recorder) {
	r.CreateCluster(fixture.TLS, fixture.Token)
	r.AwaitReady()

	r.Edit(fixture.Annotate(rayv1.AnnotationRotateCA, "1"))
	r.AwaitEvent("MTLSCARotated")
	r.Edit(fixture.Replicas(2))
	r.AwaitPods(rayv1.NodeTypeWorker, 2)
	r.AwaitReady()
}

func (r *recorder) serveFirstVersion(edits ...fixture.ServiceEdit) string {
	r.Create(fixture.Service(append(edits, fixture.Version("1"))...))
	return r.AwaitServing()
}

func (r *recorder) askForSecondVersion() {
	r.EditService(fixture.Version("2"), fixture.Application("hello:second"))
}

// upgradePending stops while the pods of the new cluster are Pending.
func upgradePending(r *recorder) {
	r.serveFirstVersion()
	r.startsLeft.Store(0)
	r.askForSecondVersion()
	r.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.PendingServiceStatus.RayClusterStatus.ObservedGeneration > 0
	})
}

// upgradeSwitched stops while the old cluster waits out its deletion delay.
func upgradeSwitched(r *recorder) {
	old := r.serveFirstVersion(fixture.DeletionDelay(120))
	r.askForSecondVersion()
	r.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return status.ActiveServiceStatus.RayClusterName != old
	})
}

// upgradeIncremental stops while each cluster has a share of the traffic.
func upgradeIncremental(r *recorder) {
	r.serveFirstVersion(fixture.Incremental(50, 25), func(service *rayv1.RayService) {
		service.Spec.UpgradeStrategy.ClusterUpgradeOptions.IntervalSeconds = new(int32(20))
	})
	r.askForSecondVersion()
	r.AwaitService(func(status *rayv1.RayServiceStatus) bool {
		return ptr.Deref(status.PendingServiceStatus.TrafficRoutedPercent, 0) > 0
	})
}
