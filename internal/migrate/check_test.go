package migrate

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/test/fixture"
)

var ownedByCluster = []metav1.OwnerReference{{UID: "cluster-uid", Controller: new(true)}}

func holding(t *testing.T, objects ...client.Object) *fake.ClientBuilder {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(rayv1.AddToScheme(scheme), corev1.AddToScheme(scheme), networkingv1.AddToScheme(scheme)))
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...)
}

// itemsOf checks all the objects, and lists what is said of one.
func itemsOf(t *testing.T, subject string, objects ...client.Object) []string {
	items, _, err := Check(t.Context(), holding(t, objects...).Build(), "", config.Default())
	require.NoError(t, err)

	var lines []string
	for _, item := range items {
		if item.Object == subject {
			lines = append(lines, item.Action+": "+item.Message)
		}
	}
	return lines
}

func cluster(edits ...fixture.Edit) *rayv1.RayCluster {
	c := fixture.Cluster(edits...)
	c.UID = "cluster-uid"
	return c
}

func pod(name, group string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace:       "ns",
		Name:            name,
		Labels:          map[string]string{"ray.io/cluster": "c", "ray.io/group": group},
		OwnerReferences: ownedByCluster,
	}}
}

// clusterItems checks a cluster that runs a head and one worker.
func clusterItems(t *testing.T, c *rayv1.RayCluster, others ...client.Object) []string {
	return itemsOf(t, "RayCluster/c", append(others, c, pod("h", "headgroup"), pod("w", "small"))...)
}

func TestSettledClusterHasNoItems(t *testing.T) {
	leaving := pod("x", "small")
	leaving.Finalizers = []string{"test/hold"}
	leaving.DeletionTimestamp = new(metav1.Now())
	headService := desired.Builder{Cluster: cluster(), Config: config.Default()}.HeadService()

	assert.Empty(t, clusterItems(t, cluster(), leaving, headService))
}

func TestFaultIsRefusedAndEndsTheCheck(t *testing.T) {
	items := itemsOf(t, "RayCluster/c", cluster(fixture.Hosts(-1)))

	require.Len(t, items, 1)
	assert.Regexp(t, `^refuse: spec.workerGroupSpecs\[0\].numOfHosts`, items[0])
}

func TestValidatorsWarningIsPassedOn(t *testing.T) {
	c := cluster(fixture.Autoscaler("v2"))
	fixture.WorkerContainer(c).Resources = corev1.ResourceRequirements{}

	items := clusterItems(t, c)

	require.Len(t, items, 1)
	assert.Regexp(t, `^warn: spec.workerGroupSpecs\[0\].*CPU limit`, items[0])
}

func TestSettingsThatWouldMeanMore(t *testing.T) {
	assert.Contains(t, clusterItems(t, cluster(fixture.DenyAll)),
		"change: its network policies would also allow DNS, and let the operator reach the dashboard")
	assert.Contains(t, clusterItems(t, cluster(fixture.Token)),
		"change: authOptions has no mode, so Ray would demand a token from its next full restart: set mode to token or disabled")
}

func TestGroupSizes(t *testing.T) {
	const grows = "change: group small has 1 of 3 pods, and would get the rest"
	const shrinks = "change: group small has 1 pod but wants 0, and would lose the rest"

	assert.Equal(t, []string{grows}, clusterItems(t, cluster(fixture.Replicas(3))))
	assert.Equal(t, []string{shrinks}, clusterItems(t, cluster(fixture.Replicas(0))))
	assert.Equal(t, []string{shrinks}, clusterItems(t, cluster(fixture.Suspend(true))))
	assert.Empty(t, clusterItems(t, cluster(fixture.Replicas(0), fixture.Autoscaler("v2"))))
}

func TestPodsOfARemovedGroup(t *testing.T) {
	assert.Equal(t, []string{
		"keep: group old is not in the spec but has 2 pods, which would run until a group is added or removed",
	}, clusterItems(t, cluster(), pod("x", "old"), pod("y", "old")))
}

func TestPodWithoutAnOwner(t *testing.T) {
	orphan := pod("x", "small")
	orphan.OwnerReferences = nil

	assert.Contains(t, clusterItems(t, cluster(fixture.Replicas(2)), orphan),
		"change: pod x has the cluster's labels but not its owner reference, so it would not count as one of its pods")
}

func TestChildrenThatWouldStay(t *testing.T) {
	withIngress := cluster(fixture.Ingress(rayv1.IngressOptions{Host: "new.example.test"}))
	builder := desired.Builder{Cluster: withIngress, Config: config.Default()}
	service := builder.HeadService()
	service.Spec.Type = "NodePort"
	ingress := builder.Ingress()
	ingress.Spec.Rules[0].Host = "old.example.test"

	assert.Equal(t, []string{
		"keep: Service c-head-svc differs from the spec in spec.ports, spec.type, and would stay so until that is edited",
		"keep: Ingress c-head-ingress is not in the spec, and would stay",
	}, clusterItems(t, cluster(), service, ingress))
	assert.Contains(t, clusterItems(t, withIngress, ingress),
		"keep: Ingress c-head-ingress differs from the spec in spec.rules, and would stay so until that is edited")
}

func TestWhatAnotherManagesIsLeftOut(t *testing.T) {
	c := cluster()
	c.Spec.ManagedBy = new("kueue.x-k8s.io/multikueue")

	assert.Empty(t, itemsOf(t, "RayCluster/c", c))
}

func TestEntrypointThatAShellWouldSplit(t *testing.T) {
	const moved = "change: in later attempts, all of the entrypoint would run on the cluster, and none of it in the submitter's shell"
	ended := fixture.Job("K8sJobMode", "a && b")
	ended.Status.EndTime = new(metav1.Now())

	assert.Equal(t, []string{moved}, itemsOf(t, "RayJob/j", fixture.Job("K8sJobMode", "a && b")))
	assert.Equal(t, []string{moved}, itemsOf(t, "RayJob/j", fixture.Job("SidecarMode", "a > b")))
	assert.Empty(t, itemsOf(t, "RayJob/j", fixture.Job("K8sJobMode", "python a.py")))
	assert.Empty(t, itemsOf(t, "RayJob/j", fixture.Job("HTTPMode", "a && b")))
	assert.Empty(t, itemsOf(t, "RayJob/j", ended))
}

func TestEntrypointThatWasEscapedForTwoShells(t *testing.T) {
	items := itemsOf(t, "RayJob/j", fixture.Job("K8sJobMode", `echo one \; echo two`))

	require.Len(t, items, 1)
	assert.Contains(t, items[0], `warn: spec.entrypoint: has a quoted or escaped ";"`)
}

func TestCronJobThatHasNeverRun(t *testing.T) {
	cron := &rayv1.RayCronJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "nightly"},
		Spec:       rayv1.RayCronJobSpec{Schedule: "0 3 * * *", JobTemplate: fixture.Job("", "true").Spec},
	}
	cron.Spec.JobTemplate.ShutdownAfterJobFinishes = true
	suspended := cron.DeepCopy()
	suspended.Spec.Suspend = true
	hasRun := cron.DeepCopy()
	hasRun.Status.LastScheduleTime = new(metav1.Now())

	assert.Equal(t, []string{
		"change: it has never run, perhaps because KubeRay's feature gate is off: it would start, with its latest missed run",
	}, itemsOf(t, "RayCronJob/nightly", cron))
	assert.Empty(t, itemsOf(t, "RayCronJob/nightly", suspended))
	assert.Empty(t, itemsOf(t, "RayCronJob/nightly", hasRun))
}

func TestService(t *testing.T) {
	service := fixture.Service()
	service.Status.ActiveServiceStatus.RayClusterName = "c"
	assert.Empty(t, itemsOf(t, "RayService/s", service.DeepCopy(), cluster()))

	service.Generation = 2
	service.Status.ObservedGeneration = 1
	service.Status.PendingServiceStatus.RayClusterName = "next"
	serve := desired.ServiceBuilder{Service: service, Config: config.Default()}.ServeService(cluster())
	serve.Spec.Type = "NodePort"
	assert.Equal(t, []string{
		"warn: it is in mid-upgrade, which would go on: it is better to let that finish first",
		"change: KubeRay has not acted on its last edit, which would be rolled out",
		"change: it would move to a new cluster when a certificate is about to expire",
		"keep: Service s-serve-svc differs from the spec in spec.ports, spec.type, and would stay so until that is edited",
	}, itemsOf(t, "RayService/s", service, cluster(fixture.TLS), serve))
}

func TestOnlyTheNamespaceIsChecked(t *testing.T) {
	items, objects, err := Check(t.Context(), holding(t, cluster()).Build(), "other", config.Default())

	require.NoError(t, err)
	assert.Zero(t, objects)
	assert.Equal(t, []Item{}, items, "JSON output needs a list, even an empty one")
}

func TestListErrors(t *testing.T) {
	checkWhenCronJobsFail := func(failure error) (int, error) {
		reader := holding(t, cluster()).WithInterceptorFuncs(interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				if _, cronJobs := list.(*rayv1.RayCronJobList); cronJobs {
					return failure
				}
				return c.List(ctx, list, options...)
			},
		}).Build()
		_, objects, err := Check(t.Context(), reader, "", config.Default())
		return objects, err
	}

	objects, err := checkWhenCronJobsFail(&meta.NoKindMatchError{})
	require.NoError(t, err, "an older KubeRay has no RayCronJob")
	assert.Equal(t, 1, objects)

	_, err = checkWhenCronJobsFail(errors.New("forbidden"))
	assert.EqualError(t, err, "forbidden")
}

func TestAPoolsClustersAndJobsHaveNoItems(t *testing.T) {
	assert.Empty(t, clusterItems(t, cluster(fixture.InPool)))
	assert.Empty(t, itemsOf(t, "RayJob/j", fixture.PooledJob(rayv1.HTTPMode, "true")))
}
