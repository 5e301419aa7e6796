package integration

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const strictLimits = `
limits:
  images: ["rayproject/ray:*", registry.example.test/ml/*]
  serviceAccounts: [ml-*]
  maxWorkers: 4
  maxGPUs: 2
  requireTLS: true
  requireToken: true
  maxIdleSeconds: 3600
  maxDeadlineSeconds: 7200
`

func withinLimits(cluster *rayv1.RayCluster) {
	fixture.TLS(cluster)
	fixture.Token(cluster)
	fixture.Idle(time.Hour, rayv1.IdleSuspend)(cluster)
}

func jobWithinLimits(edits ...fixture.Edit) *rayv1.RayJob {
	job := fixture.Job("", "true", append([]fixture.Edit{withinLimits}, edits...)...)
	job.Spec.RayClusterSpec.IdlePolicy = nil
	job.Spec.ShutdownAfterJobFinishes = true
	job.Spec.ActiveDeadlineSeconds = new(int32(7200))
	return job
}

func cronJobOf(job *rayv1.RayJob) *rayv1.RayCronJob {
	return &rayv1.RayCronJob{Spec: rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}}
}

// everyKindWith gives an object of each kind, whose cluster is within the limits but for the edits.
func everyKindWith(edits ...fixture.Edit) []client.Object {
	job := jobWithinLimits(edits...)
	service := fixture.Service()
	service.Spec.RayClusterConfig = *job.Spec.RayClusterSpec.DeepCopy()
	cluster := fixture.Cluster(append([]fixture.Edit{withinLimits}, edits...)...)
	return []client.Object{cluster, job, service, cronJobOf(job.DeepCopy()), poolWithinLimits(1, edits...)}
}

func onWorkerPod(edit func(*corev1.PodSpec)) fixture.Edit {
	return func(cluster *rayv1.RayCluster) { edit(&fixture.Workers(cluster).Template.Spec) }
}

func onHeadContainer(edit func(*corev1.Container)) fixture.Edit {
	return func(cluster *rayv1.RayCluster) { edit(fixture.HeadContainer(cluster)) }
}

func eachWorkerHas(name corev1.ResourceName, amount string) fixture.Edit {
	return onWorkerPod(func(pod *corev1.PodSpec) { pod.Containers[0].Resources.Limits[name] = resource.MustParse(amount) })
}

func boundedBy(least, most int32) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		fixture.Workers(cluster).MinReplicas = &least
		fixture.Workers(cluster).MaxReplicas = &most
	}
}

func andGroup(name string, replicas, hosts int32) fixture.Edit {
	return func(cluster *rayv1.RayCluster) {
		group := fixture.Group(name, replicas)
		group.NumOfHosts = hosts
		cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
	}
}

func addingCapability(name corev1.Capability) fixture.Edit {
	return onHeadContainer(func(ray *corev1.Container) {
		ray.SecurityContext = &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{name}}}
	})
}

func TestTeamLimitsHoldForEveryKind(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(strictLimits)
	autoscaler := fixture.Autoscaler(rayv1.AutoscalerV2)
	const gpu = "nvidia.com/gpu"

	// A case with no refusal is admitted.
	for _, c := range []struct {
		refusal string
		edits   []fixture.Edit
	}{
		{"", nil},
		{"", []fixture.Edit{func(c *rayv1.RayCluster) { c.Spec.WorkerGroupSpecs = nil }}},
		{"", []fixture.Edit{fixture.Images("registry.example.test/ml/train:1")}},
		{"limits.images: the image registry-example.test/ml/a is not allowed: use one that matches rayproject/ray:*",
			[]fixture.Edit{fixture.Images("registry-example.test/ml/a")}},
		{"limits.images: the image other/rayproject/ray:1 ", []fixture.Edit{fixture.Images("other/rayproject/ray:1")}},
		{"limits.images: the image init ", []fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) {
			pod.InitContainers = []corev1.Container{{Name: "init", Image: "init"}}
		})}},
		{"limits.images: the image model ", []fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) {
			source := corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "model"}}
			pod.Volumes = []corev1.Volume{{Name: "v", VolumeSource: source}}
		})}},
		{"limits.images: the image scaler ", []fixture.Edit{func(c *rayv1.RayCluster) {
			c.Spec.AutoscalerOptions = &rayv1.AutoscalerOptions{Image: new("scaler")}
		}}},
		{"limits.images", []fixture.Edit{fixture.History()}},

		{"", []fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) { pod.ServiceAccountName = "ml-train" })}},
		{"limits.serviceAccounts: the serviceAccountName deployer is not allowed: use one of default, ml-*",
			[]fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) { pod.ServiceAccountName = "deployer" })}},
		{"limits.serviceAccounts",
			[]fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) { pod.DeprecatedServiceAccount = "deployer" })}},

		{"", []fixture.Edit{addingCapability("IPC_LOCK")}},
		{"remove capabilities.add", []fixture.Edit{addingCapability("SYS_ADMIN")}},
		{"remove hostNetwork, hostPID, hostIPC, hostPath", []fixture.Edit{fixture.HostNetwork, onWorkerPod(func(pod *corev1.PodSpec) {
			pod.HostPID = true
			pod.HostIPC = true
			source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}
			pod.Volumes = []corev1.Volume{{Name: "v", VolumeSource: source}}
		})}},
		{"remove hostPort, privileged", []fixture.Edit{onHeadContainer(func(ray *corev1.Container) {
			ray.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
			ray.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
		})}},
		{"remove priorityClassName",
			[]fixture.Edit{onWorkerPod(func(pod *corev1.PodSpec) { pod.PriorityClassName = "system-node-critical" })}},
		{"remove externalIPs, externalName", []fixture.Edit{
			fixture.HeadService(corev1.ServiceSpec{ExternalIPs: []string{"127.0.0.9"}, ExternalName: "example.test"}),
		}},

		{"", []fixture.Edit{fixture.Replicas(4)}},
		{"", []fixture.Edit{fixture.Replicas(9), boundedBy(0, 4)}},
		{"", []fixture.Edit{autoscaler, boundedBy(0, 4)}},
		{"limits.maxWorkers: the cluster can have 5 workers, and the limit is 4", []fixture.Edit{fixture.Replicas(5)}},
		{"can have 5 workers", []fixture.Edit{boundedBy(5, 9)}},
		{"can have 5 workers", []fixture.Edit{andGroup("hosts", 2, 2)}},
		{"can have 5 workers", []fixture.Edit{fixture.Replicas(5), andGroup("negative", 1, -5)}},
		{"can have 10 workers", []fixture.Edit{autoscaler}},
		{"has no maximum of workers", []fixture.Edit{autoscaler, boundedBy(0, math.MaxInt32), fixture.Hosts(math.MaxInt32)}},

		{"", []fixture.Edit{fixture.Replicas(2), eachWorkerHas(gpu, "1")}},
		{"limits.maxGPUs: the cluster can have 3 GPUs, and the limit is 2", []fixture.Edit{fixture.Replicas(3), eachWorkerHas(gpu, "1")}},
		{"can have 4 GPUs", []fixture.Edit{autoscaler, boundedBy(0, 4), eachWorkerHas("amd.com/gpu", "1")}},
		{"can have 3 GPUs", []fixture.Edit{eachWorkerHas("nvidia.com/mig-1g.5gb", "2"), onHeadContainer(func(ray *corev1.Container) {
			ray.Resources.Limits[gpu] = resource.MustParse("1")
		})}},

		{"limits.requireTLS", []fixture.Edit{func(c *rayv1.RayCluster) { c.Spec.TLSOptions.Enabled = nil }}},
		{"limits.requireToken", []fixture.Edit{func(c *rayv1.RayCluster) { c.Spec.AuthOptions = nil }}},
		{"limits.requireToken", []fixture.Edit{func(c *rayv1.RayCluster) { c.Spec.AuthOptions.Mode = rayv1.AuthModeDisabled }}},
		{"limits.requireToken", []fixture.Edit{onHeadContainer(func(ray *corev1.Container) {
			ray.Env = []corev1.EnvVar{{Name: "RAY_AUTH_MODE", Value: "disabled"}}
		})}},
	} {
		for _, object := range everyKindWith(c.edits...) {
			team.assertVerdict(team.try(team.alice, object), c.refusal, object)
		}
	}

	for _, c := range []struct {
		refusal string
		edit    func(*rayv1.RayJobSpec)
	}{
		{"", func(job *rayv1.RayJobSpec) {
			job.RayClusterSpec = nil
			job.ShutdownAfterJobFinishes = false
			job.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
		}},
		{"limits.maxDeadlineSeconds", func(job *rayv1.RayJobSpec) { job.ActiveDeadlineSeconds = nil }},
		{"activeDeadlineSeconds to at most 7200", func(job *rayv1.RayJobSpec) { job.ActiveDeadlineSeconds = new(int32(7201)) }},
		{"limits.maxIdleSeconds", func(job *rayv1.RayJobSpec) { job.ShutdownAfterJobFinishes = false }},
		{"ttlSecondsAfterFinished to at most 3600", func(job *rayv1.RayJobSpec) { job.TTLSecondsAfterFinished = 3601 }},
		{"limits.images: the image submitter ", func(job *rayv1.RayJobSpec) {
			pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "s", Image: "submitter"}}}
			job.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: pod}
		}},
	} {
		job := jobWithinLimits()
		c.edit(&job.Spec)
		for _, object := range []client.Object{cronJobOf(job.DeepCopy()), job} {
			team.assertVerdict(team.try(team.alice, object), c.refusal, object)
		}
	}

	tooLong := fixture.Cluster(withinLimits, fixture.Idle(61*time.Minute, rayv1.IdleSuspend))
	assert.ErrorContains(t, team.try(team.alice, tooLong), "limits.maxIdleSeconds: the cluster can stay idle for too long")
	posingAsAChild := fixture.Cluster(fixture.TLS, fixture.Token, childOfAJob)
	assert.ErrorContains(t, team.try(team.alice, posingAsAChild), "limits.maxIdleSeconds")
}

func TestTeamLimitsHoldForTheVersionWithoutASchema(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(strictLimits)
	const job = `{apiVersion: ray.io/v1alpha1, kind: RayJob, spec: {activeDeadlineSeconds: 1, shutdownAfterJobFinishes: true,
  rayClusterConfig: {}, rayClusterSpec: {headGroupSpec: {template: {}}, tlsOptions: {enabled: true}, %s}}}`

	for fields, refusal := range map[string]string{
		"authOptions: {}, workerGroupSpecs: [{groupName: g, replicas: 4}]": "",
		"authOptions: {}, workerGroupSpecs: [{groupName: g, replicas: 5}]": "limits.maxWorkers",
		"authOptions: null": "limits.requireToken",
	} {
		object := parse(t, fmt.Sprintf(job, fields))
		team.assertVerdict(team.try(team.alice, object), refusal, object)
	}
}

func (team onboardedTeam) assertVerdict(err error, refusal string, object client.Object) {
	team.T.Helper()
	if refusal == "" {
		assert.NoError(team.T, err, "%T", object)
		return
	}
	assert.ErrorContains(team.T, err, refusal, "%T", object)
}

func TestTeamLimitsLetOlderObjectsImproveButNotWorsen(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	older := []fixture.Edit{fixture.Images("old/ray:1"), fixture.Replicas(6), eachWorkerHas("nvidia.com/gpu", "1")}
	team.CreateCluster(older...)
	team.onboard(strictLimits)

	assert.NoError(t, team.tryEdit(team.alice, fixture.Label("a", "b")))
	assert.NoError(t, team.tryEdit(team.alice, fixture.Suspend(true)))
	assert.NoError(t, team.tryEdit(team.alice, fixture.Replicas(5)))
	assert.ErrorContains(t, team.tryEdit(team.alice, fixture.Replicas(7)), "limits.maxWorkers")
	assert.ErrorContains(t, team.tryEdit(team.alice, eachWorkerHas("nvidia.com/gpu", "2")), "limits.maxGPUs")
	assert.ErrorContains(t, team.tryEdit(team.alice, fixture.Images("old/ray:2")), "limits.images")

	operator := team.operator()
	team.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, team.try(operator, fixture.Cluster(append(older, childOfAJob)...)), "the next cluster of an older job")
	})

	team.CreateCluster(withinLimits, fixture.Named("newer"))
	assert.ErrorContains(t, team.tryEdit(team.alice, func(c *rayv1.RayCluster) { c.Spec.TLSOptions = nil }), "limits.requireTLS")
	assert.ErrorContains(t, team.tryEdit(team.alice, func(c *rayv1.RayCluster) { c.Spec.IdlePolicy = nil }), "limits.maxIdleSeconds")
	assert.ErrorContains(t, team.tryEdit(team.alice, fixture.Annotate("ray.io/ippr", "{}")), "limits.images: the annotation")
}

// CEL gives up on an expression that costs too much, and the policy then refuses.
func TestTeamLimitsAdmitTheLargestCluster(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(strictLimits)
	team.CreateCluster(withinLimits, func(cluster *rayv1.RayCluster) {
		for i := range 255 {
			group := fixture.Group(fmt.Sprint("group-", i), 0)
			pod := &group.Template.Spec
			pod.Containers[0].Env = make([]corev1.EnvVar, 20)
			for j := range pod.Containers[0].Env {
				pod.Containers[0].Env[j].Name = fmt.Sprint("V", j)
			}
			sidecar := corev1.Container{Name: "sidecar", Image: fmt.Sprint("registry.example.test/ml/sidecar:", i)}
			pod.Containers = append(pod.Containers, sidecar)
			cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
		}
	})

	require.NoError(t, team.tryEdit(team.alice, fixture.Replicas(4)))
	assert.ErrorContains(t, team.tryEdit(team.alice, fixture.Replicas(5)), "limits.maxWorkers")
	assert.ErrorContains(t, team.tryEdit(team.alice, fixture.Images("other")), "limits.images")
}
