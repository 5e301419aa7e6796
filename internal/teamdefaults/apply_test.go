package teamdefaults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const bareGroups = `headGroupSpec: {template: {spec: {containers: [{name: ray}]}}},
  workerGroupSpecs: [{groupName: a, replicas: 3, template: {spec: {containers: [{name: ray}]}}}]`

func decode[T any](t *testing.T, text string) *T {
	object := new(T)
	require.NoError(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func TestApplyFillsABareCluster(t *testing.T) {
	cluster := decode[rayv1.RayCluster](t, "spec: {"+bareGroups+"}")

	used := sample(t).Apply(cluster)

	assert.Equal(t, Used{
		"image=example.com/ml/ray:7", "head.cpu=1", "head.memory=2Gi", "serviceAccount=ray", "volume=data",
		"worker.cpu=0.5", "worker.memory=3Gi", "worker.gpu=1", "rayVersion=2.54.0", "tls=true", "auth=true",
		"queue=ml", "idleTimeoutSeconds=3600",
	}, used)
	want := decode[rayv1.WorkerGroupSpec](t, `
groupName: a
replicas: 3
template:
  spec:
    serviceAccountName: ray
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    containers:
      - name: ray
        image: example.com/ml/ray:7
        volumeMounts: [{name: data, mountPath: /data, readOnly: true}]
        resources:
          requests: {cpu: 0.5, memory: 3Gi, nvidia.com/gpu: 1}
          limits: {cpu: 0.5, memory: 3Gi, nvidia.com/gpu: 1}`)
	assert.Equal(t, *want, cluster.Spec.WorkerGroupSpecs[0])
	assert.True(t, rayspec.TLSEnabled(&cluster.Spec))
	assert.True(t, rayspec.TokenAuth(&cluster.Spec))
	assert.Equal(t, time.Hour, cluster.Spec.IdlePolicy.After.Duration)
	assert.Equal(t, rayv1.IdleDelete, cluster.Spec.IdlePolicy.Action, "Kueue would resume a suspended cluster")
	assert.Empty(t, sample(t).Apply(cluster), "a second application finds nothing unset")
}

func TestApplyKeepsWhatIsSet(t *testing.T) {
	cluster := decode[rayv1.RayCluster](t, `
metadata: {labels: {kueue.x-k8s.io/queue-name: other}}
spec:
  tlsOptions: {enabled: false}
  authOptions: {mode: disabled}
  idlePolicy: {after: 5m}
  headGroupSpec:
    template: &template
      spec:
        serviceAccountName: own
        containers:
          - image: own
            volumeMounts: [{name: own, mountPath: /data/}]
            resources: {requests: {cpu: 8}, limits: {memory: 1Gi}}
  workerGroupSpecs: [{template: *template}, {groupName: no-container}]`)
	before := cluster.DeepCopy()

	assert.Empty(t, sample(t).Apply(cluster))
	assert.Equal(t, before, cluster)
}

func TestAnAutoscalingClusterIsBoundedAndNotQueued(t *testing.T) {
	cluster := decode[rayv1.RayCluster](t, "spec: {enableInTreeAutoscaling: true, "+bareGroups+"}")
	var none *Defaults
	assert.Empty(t, none.Apply(cluster))

	sample(t).Apply(cluster)

	assert.Equal(t, new(int32(3)), cluster.Spec.WorkerGroupSpecs[0].MaxReplicas)
	assert.Empty(t, cluster.Labels)
	assert.Equal(t, rayv1.IdleSuspend, cluster.Spec.IdlePolicy.Action)
}

func TestApplyToAJob(t *testing.T) {
	const ownCluster = "rayClusterSpec: {" + bareGroups + "}"
	for name, test := range map[string]struct {
		spec     string
		shutdown bool
		ttl      int32
		queue    string
	}{
		"own cluster":      {spec: ownCluster, shutdown: true, ttl: 600, queue: "ml"},
		"own shutdown":     {spec: "shutdownAfterJobFinishes: true, " + ownCluster, shutdown: true, queue: "ml"},
		"own rules":        {spec: "deletionStrategy: {deletionRules: [{policy: DeleteSelf}]}, " + ownCluster},
		"existing cluster": {spec: "clusterSelector: {ray.io/cluster: dev}"},
	} {
		t.Run(name, func(t *testing.T) {
			job := decode[rayv1.RayJob](t, "spec: {"+test.spec+"}")

			used := sample(t).Apply(job)

			assert.Equal(t, new(int32(86400)), job.Spec.ActiveDeadlineSeconds)
			assert.Equal(t, test.shutdown, job.Spec.ShutdownAfterJobFinishes)
			assert.Equal(t, test.ttl, job.Spec.TTLSecondsAfterFinished)
			assert.Equal(t, test.queue, job.Labels[rayspec.KueueQueueLabel])
			assert.NotContains(t, used, "idleTimeoutSeconds=3600")
		})
	}
}

func TestAQueueAloneShutsAJobsClusterDown(t *testing.T) {
	job := decode[rayv1.RayJob](t, "spec: {rayClusterSpec: {"+bareGroups+"}}")

	used := (&Defaults{Queue: "ml"}).Apply(job)

	assert.Equal(t, Used{"ttlSecondsAfterFinished=0", "queue=ml"}, used)
	assert.True(t, job.Spec.ShutdownAfterJobFinishes)
}
