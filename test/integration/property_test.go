package integration

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/render"
	"github.com/heliostat/heliostat/internal/validate"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

var specs = flag.Uint64("specs", 200, "Random specs to try.")

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// randomEdits varies Ray's own fields. The pod templates stay valid ones, since only Kubernetes judges those.
func randomEdits(random *rand.Rand) []fixture.Edit {
	word := func() string {
		return pick(random, "", "a", "GPU_a100", "a.b", "a..b", "9", "a-", "$(X)", "a b", "é", "x_.-y", strings.Repeat("g", 63), strings.Repeat("a.", 31)+"a")
	}
	number := func() int32 { return pick[int32](random, -1, 0, 1, 2, 7, 4096, 2147483647) }
	port := func() string { return pick(random, "6379", "8265", "8080", "8000", "0", "70000", "$PORT") }
	edits := []fixture.Edit{
		fixture.TLS, fixture.Token, fixture.DenyAll, fixture.Autoscaler(pick[rayv1.AutoscalerVersion](random, "", "v1", "v2")),
		fixture.PodFQDN(pick(random, rayv1.PodFQDNDNSOnly, rayv1.PodFQDNRegister)), fixture.Replicas(number()), fixture.Hosts(number()), fixture.Drain(number()),
		fixture.Redis(word()), fixture.RocksDB(rayv1.GcsStorage{SubPath: pick(random, "", "a", "/a", "../a"), ClaimName: word()}),
		fixture.History("STORAGE_BACKEND=file"), fixture.Idle(time.Hour, ""), fixture.Rolling(word(), "1"),
		fixture.Ingress(rayv1.IngressOptions{Host: word(), Path: pick(random, "", "/a", "a")}), fixture.Annotate(rayv1.AnnotationEnableServeService, "true"),
		func(c *rayv1.RayCluster) { fixture.Workers(c).GroupName = word() },
		func(c *rayv1.RayCluster) { fixture.Workers(c).GroupName = word() },
		func(c *rayv1.RayCluster) { fixture.Workers(c).Labels = map[string]string{word(): word()} },
		func(c *rayv1.RayCluster) { fixture.Workers(c).Resources = map[string]string{word(): word()} },
		func(c *rayv1.RayCluster) { fixture.Workers(c).Template.Spec.HostNetwork = true },
		fixture.Mesh, func(c *rayv1.RayCluster) { c.Spec.ServiceMesh = &rayv1.ServiceMesh{WorkerPorts: new(number())} },
		func(c *rayv1.RayCluster) { c.Spec.RayVersion = word() },
		func(c *rayv1.RayCluster) { c.Spec.NodeLossTimeoutSeconds = new(number()) },
		func(c *rayv1.RayCluster) { c.Spec.AuthOptions = &rayv1.AuthOptions{SecretName: new(word())} },
		func(c *rayv1.RayCluster) { c.Spec.HeadServiceAnnotations = map[string]string{word(): word()} },
		func(c *rayv1.RayCluster) {
			c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{MaxUnavailable: new(intstr.FromInt32(number()))}
		},
		func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.ServiceType = pick(random, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeExternalName)
		},
		func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.HeadService = &corev1.Service{}
			c.Spec.HeadGroupSpec.HeadService.Name = word()
		},
		func(c *rayv1.RayCluster) {
			c.Spec.HeadGroupSpec.RayStartParams = map[string]string{pick(random, "port", "dashboard-port", "metrics-export-port", word()): port()}
		},
		func(c *rayv1.RayCluster) {
			fixture.HeadContainer(c).Ports = []corev1.ContainerPort{{Name: pick(random, "", "serve", "serve-grpc", "metrics", "dashboard"), ContainerPort: pick[int32](random, 80, 6379, 8080)}}
		},
	}
	random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	return edits[:random.IntN(7)]
}

func randomObject(random *rand.Rand) client.Object {
	edits := randomEdits(random)
	job := fixture.Job(pick(random, rayv1.K8sJobMode, rayv1.SidecarMode, rayv1.HTTPMode), "echo $(A) $$ `b`", edits...)
	job.Spec.Stop = pick(random, false, false, false, true)
	job.Spec.Output = pick(random, nil, &rayv1.JobOutput{}, &rayv1.JobOutput{KeepSeconds: new(pick[int32](random, -1, 0, 3600))})
	if job.Spec.SubmissionMode == rayv1.HTTPMode {
		job.Spec.EnvSecret = pick(random, "", "ray-env-a", "a b")
	}
	job.Spec.FailurePolicy = pick(random, nil, &rayv1.FailurePolicy{DisruptionLimit: new(int32(3)), Rules: []rayv1.FailureRule{
		{Action: rayv1.FailureActionFailJob, OnExitCodes: rayv1.ExitCodes{Operator: rayv1.ExitCodesIn, Values: []int32{2}}},
	}})
	object := pick[client.Object](random, fixture.Cluster(edits...), fixture.Cluster(edits...), job, fixture.Service(fixture.OnCluster(edits...)),
		&rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}})
	object.SetName(pick(random, "a", "a-1", strings.Repeat("n", 36), strings.Repeat("n", 47), strings.Repeat("n-", 26)+"n", strings.Repeat("n", 49)+"-abc"))
	return object
}

// allThatItBecomes adds the Secrets of the clusters' children, which render leaves out.
func allThatItBecomes(object client.Object) []client.Object {
	objects := render.Objects(object, config.Default())
	for _, each := range append([]client.Object{object}, objects...) {
		cluster, isCluster := each.DeepCopyObject().(*rayv1.RayCluster)
		if !isCluster {
			continue
		}
		cluster.UID = "00000000-0000-0000-0000-000000000000"
		for _, child := range children.List(children.OfNewCluster(cluster, config.Default())) {
			if secret, isSecret := child.Object.(*corev1.Secret); isSecret {
				secret.Data = map[string][]byte{corev1.TLSCertKey: nil, corev1.TLSPrivateKeyKey: nil}
				objects = append(objects, secret)
			}
		}
	}
	return objects
}

func TestRenderShowsWhatTheControllerMakes(t *testing.T) {
	h := startReady(t, fixture.TLS, fixture.DenyAll, fixture.Autoscaler(rayv1.AutoscalerV2), fixture.Ingress(rayv1.IngressOptions{}),
		func(c *rayv1.RayCluster) { fixture.Workers(c).Template.Spec.Subdomain = "tpu" })

	var rendered []children.ID
	for _, object := range render.Objects(h.Cluster(), h.config) {
		if _, isPod := object.(*corev1.Pod); !isPod {
			rendered = append(rendered, children.IDOf(object))
		}
	}
	var made []children.ID
	for _, list := range []client.ObjectList{
		&corev1.ServiceList{}, &corev1.ServiceAccountList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{},
		&networkingv1.IngressList{}, &networkingv1.NetworkPolicyList{},
	} {
		require.NoError(t, admin.List(t.Context(), list, client.InNamespace(h.Namespace), client.HasLabels{rayv1.LabelCluster}))
		require.NoError(t, meta.EachListItem(list, func(item runtime.Object) error {
			made = append(made, children.IDOf(item.(client.Object)))
			return nil
		}))
	}
	assert.Len(t, made, 9)
	assert.ElementsMatch(t, made, rendered)
}

func TestWhateverIsAcceptedBuildsValidObjects(t *testing.T) {
	t.Parallel()
	d, accepted := driver.New(t, admin, time.Minute, nil), uint64(0)
	for seed := range *specs {
		object := randomObject(rand.New(rand.NewPCG(seed, 0)))
		object.SetNamespace(d.Namespace)
		if result := validate.Object(object, config.Default()); len(result.Faults)+len(result.Warnings) > 0 {
			continue
		}
		accepted++
		for _, made := range allThatItBecomes(object) {
			if _, foreign := made.(*unstructured.Unstructured); !foreign {
				name := made.GetName()
				assert.NoError(t, admin.Create(t.Context(), made, client.DryRunAll), "seed %d: %s %s", seed, apply.KindOf(made), name)
			}
		}
	}
	require.Greater(t, accepted, *specs/10)
}
