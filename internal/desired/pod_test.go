package desired

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func builder(edits ...fixture.Edit) Builder {
	b := Builder{Cluster: fixture.Cluster(edits...), Config: config.Default()}
	b.Posture = b.WantedPosture(b.HeadService(), false)
	return b
}

func headPod(b Builder) *corev1.Pod {
	return b.Pod(rayspec.Head(&b.Cluster.Spec), Slot{Suffix: "abcde"})
}

func workerPod(b Builder) *corev1.Pod {
	return b.Pod(rayspec.Workers(&b.Cluster.Spec)[0], Slot{Suffix: "abcde", ReplicaIndex: 3})
}

func workerParam(key, value string) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.Workers(c).RayStartParams = texts{key: value} }
}

func envOf(container corev1.Container) texts {
	values := texts{}
	for _, variable := range container.Env {
		values[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			values[variable.Name] = from.FieldRef.FieldPath
		} else if from != nil && from.SecretKeyRef != nil {
			values[variable.Name] = from.SecretKeyRef.Name + "/" + from.SecretKeyRef.Key
		}
	}
	return values
}

func TestPodNames(t *testing.T) {
	long := strings.Repeat("a", 53)
	for _, test := range []struct{ cluster, group, want string }{
		{"c", "small", "c-small-worker-abcde"},
		{"c", "GPU_big", "c-gpu-big-worker-abcde"},
		{"c", "v1.2", "c-v1.2-worker-abcde"},
		{"c", "a.-b", "c-a-b-worker-abcde"},
		{long[:47], "a.b", long[:47] + "-a-worker-abcde"},
		{long, "small", long[:50] + "-worker-abcde"},
	} {
		b := builder(fixture.Named(test.cluster))
		fixture.Workers(b.Cluster).GroupName = test.group
		name := workerPod(b).Name
		assert.Equal(t, test.want, name)
		assert.Empty(t, validation.IsDNS1123Subdomain(name))
	}
	assert.Equal(t, "c-head-abcde", headPod(builder()).Name)
	b := builder(func(c *rayv1.RayCluster) { c.Spec.HeadGroupSpec.Template.Name = "mine" })
	assert.Equal(t, "mine", headPod(b).Name)
	b.Config.DeterministicHeadName = true
	assert.Equal(t, "c-head", headPod(b).Name)
	assert.Equal(t, "r"+long[:49], builder(fixture.Named("abc1"+long[:49])).ServiceAccount().Name)
}

func TestLabelPrecedence(t *testing.T) {
	b := builder(func(c *rayv1.RayCluster) {
		c.Labels = texts{rayv1.LabelOriginKind: rayv1.KindRayService}
		fixture.Workers(c).Template.Labels = texts{
			"a":                "template",
			"b":                "template",
			rayv1.LabelAppName: "mine",
			rayv1.LabelCluster: "x",
		}
		fixture.Workers(c).Labels = texts{"b": "group", rayv1.LabelGroup: "x", rayv1.LabelNodeType: "x"}
	})
	b.Config.DefaultPodLabels = texts{"a": "default", "d": "default"}
	assert.Equal(t, texts{
		"a": "template", "b": "group", "d": "default",
		"app.kubernetes.io/name": "mine", "app.kubernetes.io/created-by": "kuberay-operator",
		"ray.io/cluster": "c", "ray.io/group": "small", "ray.io/node-type": "worker", "ray.io/is-ray-node": "yes",
		"ray.io/identifier": "c-worker", "ray.io/worker-group-replica-index": "3", "ray.io/serve": "true",
	}, workerPod(b).Labels)
	assert.Equal(t, "false", headPod(b).Labels[rayv1.LabelServe])
}

func TestEnvironmentAndBuildersLeaveTheSpecAlone(t *testing.T) {
	b := builder(fixture.Autoscaler(rayv1.AutoscalerV2), func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.RayStartParams = texts{"port": "7000"}
		fixture.WorkerContainer(c).Env = []corev1.EnvVar{env("RAY_IP", "mine"), env("RAY_PORT", "mine"), env("A", "mine")}
		fixture.Workers(c).Template.Spec.InitContainers = []corev1.Container{{Name: "mine"}}
	})
	b.Config.ClusterDomain = "example.org"
	b.Config.DefaultContainerEnvs = []corev1.EnvVar{env("A", "default"), env("B", "default")}
	before := b.Cluster.DeepCopy()
	worker := workerPod(b)
	head := headPod(b)

	assert.Subset(t, envOf(worker.Spec.Containers[0]), texts{
		"RAY_IP":                         "c-head-svc",
		"RAY_PORT":                       "mine",
		"A":                              "mine",
		"B":                              "default",
		"RAY_ADDRESS":                    "c-head-svc.ns.svc.example.org:7000",
		"RAY_CLOUD_INSTANCE_ID":          "metadata.name",
		"RAY_NODE_TYPE_NAME":             "metadata.labels['ray.io/group']",
		"RAY_USAGE_STATS_KUBERAY_IN_USE": "1",
	})
	assert.Equal(t, texts{
		"FQ_RAY_IP": "c-head-svc.ns.svc.example.org",
		"RAY_IP":    "c-head-svc",
	}, envOf(worker.Spec.InitContainers[0]))
	assert.Subset(t, envOf(head.Spec.Containers[0]), texts{"RAY_ADDRESS": "127.0.0.1:7000", "RAY_enable_autoscaler_v2": "true"})
	assert.Equal(t, before, b.Cluster)
}

func TestWaitContainer(t *testing.T) {
	b := builder()
	ray := fixture.WorkerContainer(b.Cluster)
	ray.Image = "private/ray"
	ray.ImagePullPolicy = corev1.PullAlways
	ray.SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)}
	ray.EnvFrom = []corev1.EnvFromSource{{Prefix: "A"}}
	ray.VolumeMounts = []corev1.VolumeMount{{Name: "tls", MountPath: "/tls"}}
	ray.Resources.Limits["nvidia.com/gpu"] = resource.MustParse("1")

	wait := workerPod(b).Spec.InitContainers[0]
	assert.Equal(t, "wait-gcs-ready", wait.Name)
	assert.Equal(t, ray.Image, wait.Image)
	assert.Equal(t, ray.ImagePullPolicy, wait.ImagePullPolicy)
	assert.Equal(t, ray.SecurityContext, wait.SecurityContext)
	assert.Equal(t, ray.EnvFrom, wait.EnvFrom)
	assert.Equal(t, ray.VolumeMounts, wait.VolumeMounts)
	want := corev1.ResourceRequirements{Requests: amounts("100m", "512Mi"), Limits: amounts("1", "2Gi")}
	assert.True(t, equality.Semantic.DeepEqual(want, wait.Resources), wait.Resources.String())

	assert.Empty(t, headPod(b).Spec.InitContainers)
	b.Config.InjectInitContainer = false
	assert.Empty(t, workerPod(b).Spec.InitContainers)
}

func TestAutoscalerContainer(t *testing.T) {
	logs := corev1.VolumeMount{Name: "my-logs", MountPath: "/tmp/ray/", SubPath: "ray"}
	b := builder(fixture.Autoscaler(""), func(c *rayv1.RayCluster) {
		fixture.HeadContainer(c).VolumeMounts = []corev1.VolumeMount{logs}
		fixture.HeadContainer(c).SecurityContext = &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(7))}
		c.Spec.AutoscalerOptions.Env = []corev1.EnvVar{env("MINE", "1")}
	})
	b.Config.HeadSidecarContainers = []corev1.Container{{Name: "sidecar"}}
	pod := headPod(b)
	require.Len(t, pod.Spec.Containers, 3)
	autoscaler := pod.Spec.Containers[1]
	assert.Equal(t, []corev1.VolumeMount{logs}, autoscaler.VolumeMounts)
	assert.Equal(t, &corev1.SecurityContext{RunAsUser: new(int64(7))}, autoscaler.SecurityContext)
	assert.Subset(t, envOf(autoscaler), texts{"KUBERAY_CRD_VER": "v1", "MINE": "1", "RAY_HEAD_POD_NAME": "metadata.name"})
	assert.Equal(t, "c", pod.Spec.ServiceAccountName)
	assert.Equal(t, corev1.RestartPolicyNever, workerPod(b).Spec.RestartPolicy, "Ray 2.54 chooses v2")
	assert.Empty(t, workerPod(builder(fixture.Autoscaler(rayv1.AutoscalerV1))).Spec.RestartPolicy)
	assert.Equal(t, []string{"c"}, b.AutoscalerRole().Rules[1].ResourceNames)
}

func TestSharedMemory(t *testing.T) {
	assert.Equal(t, "2Gi", workerPod(builder()).Spec.Volumes[0].EmptyDir.SizeLimit.String())
	assert.Empty(t, workerPod(builder(workerParam("plasma-directory", "/x"))).Spec.Volumes)
}

func TestProbes(t *testing.T) {
	readiness := func(edit fixture.Edit) *corev1.Probe { return headPod(builder(edit)).Spec.Containers[0].ReadinessProbe }
	moved := readiness(func(c *rayv1.RayCluster) {
		c.Spec.HeadGroupSpec.RayStartParams = texts{"dashboard-agent-listen-port": "9"}
	})
	assert.Equal(t, 9, moved.HTTPGet.Port.IntValue())
	for _, old := range []fixture.Edit{
		fixture.OwnImage(""),
		func(c *rayv1.RayCluster) { fixture.HeadContainer(c).Image = "rayproject/ray:2.9.0-py310" },
	} {
		assert.Contains(t, readiness(old).Exec.Command[2], "ok 52365 /api/local_raylet_healthz; ok 8265 /api/gcs_healthz")
	}
	own := &corev1.Probe{PeriodSeconds: 77}
	assert.Equal(t, own, readiness(func(c *rayv1.RayCluster) { fixture.HeadContainer(c).ReadinessProbe = own }))
}

func TestSpecHash(t *testing.T) {
	hashes := func(edits ...fixture.Edit) [2]string {
		b := builder(append([]fixture.Edit{fixture.Autoscaler("")}, edits...)...)
		return [2]string{b.SpecHash(rayspec.Head(&b.Cluster.Spec)), b.SpecHash(rayspec.Workers(&b.Cluster.Spec)[0])}
	}
	// Running pods carry these. If they change, HashVersion must too, or Recreate restarts every cluster.
	base := [2]string{"c8058f0a077fc7bb6748", "76bb886426c6b5dd49e8"}
	assert.Equal(t, base, hashes())
	assert.Equal(t, base, hashes(fixture.Replicas(9), fixture.Suspend(false), fixture.Recreate, func(c *rayv1.RayCluster) {
		c.Labels = texts{"a": "b"}
		c.Spec.AutoscalerOptions.IdleTimeoutSeconds = new(int32(1))
		fixture.Workers(c).RayStartParams = texts{}
		fixture.WorkerContainer(c).SecurityContext = &corev1.SecurityContext{}
		fixture.Workers(c).Template.Spec.Tolerations = []corev1.Toleration{{Key: "a"}}
		fixture.WorkerContainer(c).Resources.Limits["cpu"] = resource.MustParse("1000m")
	}))
	edited := hashes(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Image = "other" })
	assert.Equal(t, base[0], edited[0])
	assert.NotEqual(t, base[1], edited[1])
}
