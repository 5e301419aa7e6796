package convert

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

func minimalSpec() *pb.ClusterSpec {
	return &pb.ClusterSpec{
		HeadGroupSpec:   &pb.HeadGroupSpec{ComputeTemplate: "small", RayStartParams: map[string]string{"num-cpus": "0"}},
		WorkerGroupSpec: []*pb.WorkerGroupSpec{{GroupName: "g", ComputeTemplate: "gpu", Replicas: 2, MaxReplicas: 3}},
	}
}

func minimalCluster() *pb.Cluster {
	return &pb.Cluster{Name: "c", Namespace: namespace, User: "ann", Version: "2.54.0", ClusterSpec: minimalSpec()}
}

func minimalService() *pb.RayService {
	return &pb.RayService{
		Name: "s", Namespace: namespace, User: "ann", Version: "2.54.0", ClusterSpec: minimalSpec(), ServeConfig_V2: "applications: []",
	}
}

func assertAnswer(t *testing.T, want string, message proto.Message) {
	t.Helper()
	assert.YAMLEq(t, want, protojson.Format(message))
}

func TestAClusterHasWhatClientsRelyOn(t *testing.T) {
	message := minimalCluster()
	message.Environment = pb.Cluster_STAGING
	message.Envs = &pb.EnvironmentVariables{Values: map[string]string{"B": "2", "A": "1"}}
	message.ClusterSpec.HeadGroupSpec.Environment = &pb.EnvironmentVariables{Values: map[string]string{"A": "own"}}
	cluster, err := ClusterObject(message, inputs)
	require.NoError(t, err)

	text, err := yaml.Marshal(cluster)
	require.NoError(t, err)
	assert.YAMLEq(t, `
metadata:
  name: c
  namespace: ml
  annotations: {ray.io/creation-timestamp: "2026-03-01T12:00:00Z"}
  labels: {app.kubernetes.io/managed-by: kuberay-apiserver, app.kubernetes.io/name: kuberay, ray.io/user: ann,
    ray.io/cluster-name: c, ray.io/version: 2.54.0, ray.io/environment: STAGING}
spec:
  rayVersion: 2.54.0
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      metadata: {annotations: {ray.io/compute-image: "", ray.io/compute-template: small}}
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            imagePullPolicy: IfNotPresent
            resources: {requests: &small {cpu: "1", memory: 2Gi}, limits: *small}
            ports: [{name: redis, containerPort: 6379}, {name: head, containerPort: 10001},
              {name: dashboard, containerPort: 8265}, {name: metrics, containerPort: 8080}]
            env: [&ip {name: MY_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}},
              &a {name: A, value: "1"}, &b {name: B, value: "2"}, {name: A, value: own}]
  workerGroupSpecs:
    - groupName: g
      replicas: 2
      minReplicas: 2
      maxReplicas: 3
      numOfHosts: 1
      template:
        metadata: {annotations: {ray.io/compute-image: "", ray.io/compute-template: gpu}}
        spec:
          tolerations: [{key: gpu, operator: Exists, effect: PreferNoSchedule}, {key: a, operator: Equal, value: b, effect: NoExecute}]
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              imagePullPolicy: IfNotPresent
              resources: {requests: &gpu {cpu: "8", memory: 512Mi, nvidia.com/gpu: "2", example.com/fpga: "1"}, limits: *gpu}
              ports: [{containerPort: 80}]
              lifecycle: {preStop: {exec: {command: [/bin/sh, -c, ray stop]}}}
              env:
                - {name: RAY_DISABLE_DOCKER_CPU_WARNING, value: "1"}
                - {name: TYPE, value: worker}
                - {name: CPU_REQUEST, valueFrom: {resourceFieldRef: {containerName: ray-worker, resource: requests.cpu, divisor: "0"}}}
                - {name: CPU_LIMITS, valueFrom: {resourceFieldRef: {containerName: ray-worker, resource: limits.cpu, divisor: "0"}}}
                - {name: MEMORY_REQUESTS, valueFrom: {resourceFieldRef: {containerName: ray-worker, resource: requests.memory, divisor: "0"}}}
                - {name: MEMORY_LIMITS, valueFrom: {resourceFieldRef: {containerName: ray-worker, resource: limits.memory, divisor: "0"}}}
                - {name: MY_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
                - *ip
                - *a
                - *b
`, string(text))
	assert.Equal(t, validate.Result{}, validate.Cluster(cluster, config.Default()))

	answer := ClusterMessage(cluster, nil)
	assert.Equal(t, map[string]string{"A": "own", "B": "2"}, answer.ClusterSpec.HeadGroupSpec.Environment.Values)
	assert.Equal(t, map[string]string{"A": "1", "B": "2"}, answer.ClusterSpec.WorkerGroupSpec[0].Environment.Values)
}

func TestAGroupShrinksToNoneOnlyIfThatIsClearlyMeant(t *testing.T) {
	zero := new(int32(0))
	assert.EqualValues(t, 2, leastWorkers(&pb.WorkerGroupSpec{Replicas: 2, MaxReplicas: 5}, true))
	assert.EqualValues(t, 2, leastWorkers(&pb.WorkerGroupSpec{Replicas: 2, MaxReplicas: 5, MinReplicas: zero}, false))
	assert.EqualValues(t, 0, leastWorkers(&pb.WorkerGroupSpec{Replicas: 2, MaxReplicas: 5, MinReplicas: zero}, true))
	assert.EqualValues(t, 5, leastWorkers(&pb.WorkerGroupSpec{Replicas: 9, MaxReplicas: 5}, false))
}

func TestTheHeadsPortsFollowItsParametersAndServe(t *testing.T) {
	message := minimalCluster()
	message.Annotations = map[string]string{rayv1.AnnotationEnableServeService: "true"}
	message.ClusterSpec.HeadGroupSpec.RayStartParams["dashboard-port"] = "9000"
	cluster, err := ClusterObject(message, inputs)
	require.NoError(t, err)

	assert.Subset(t, rayspec.Head(&cluster.Spec).RayContainer().Ports, []corev1.ContainerPort{
		{Name: "dashboard", ContainerPort: 9000}, {Name: "dashboard-agent", ContainerPort: 52365}, {Name: "serve", ContainerPort: 8000},
	})
}

func TestAnOldVersionWithOnesOwnImageGatesNothing(t *testing.T) {
	message := minimalCluster()
	message.ClusterSpec.HeadGroupSpec.Image = "example.com/prep:1"
	message.ClusterSpec.WorkerGroupSpec = nil
	for sent, effective := range map[string]rayspec.Version{"2.9.3": "", "2.52.1": "2.52.1"} {
		message.Version = sent
		cluster, err := ClusterObject(message, inputs)
		require.NoError(t, err)
		assert.Equal(t, sent, cluster.Spec.RayVersion)
		assert.Equal(t, effective, rayspec.EffectiveVersion(&cluster.Spec))
	}
}

func TestAFaultNamesItsField(t *testing.T) {
	const head = "cluster.cluster_spec.head_group_spec."
	const worker = "cluster.cluster_spec.worker_group_spec[0]."
	withVolume := func(volume *pb.Volume) func(*pb.Cluster) {
		volume.Name = "v"
		volume.MountPath = "/v"
		return func(c *pb.Cluster) { c.ClusterSpec.HeadGroupSpec.Volumes = []*pb.Volume{volume} }
	}

	for want, spoil := range map[string]func(*pb.Cluster){
		"cluster.name: is empty":                      func(c *pb.Cluster) { c.Name = "" },
		`cluster.namespace: is ""`:                    func(c *pb.Cluster) { c.Namespace = "" },
		"cluster.user: is empty":                      func(c *pb.Cluster) { c.User = "" },
		`cluster.user: "a@b.c" is not valid`:          func(c *pb.Cluster) { c.User = "a@b.c" },
		"cluster.environment: is 9: use 0 to 3":       func(c *pb.Cluster) { c.Environment = 9 },
		`cluster.annotations: "a b" is not`:           func(c *pb.Cluster) { c.Annotations = map[string]string{"a b": ""} },
		"cluster.cluster_spec: is missing":            func(c *pb.Cluster) { c.ClusterSpec = nil },
		"head_group_spec: is missing":                 func(c *pb.Cluster) { c.ClusterSpec.HeadGroupSpec = nil },
		head + "image: is empty":                      func(c *pb.Cluster) { c.Version = "" },
		head + "ray_start_params: is empty":           func(c *pb.Cluster) { c.ClusterSpec.HeadGroupSpec.RayStartParams = nil },
		head + "compute_template: is empty":           func(c *pb.Cluster) { c.ClusterSpec.HeadGroupSpec.ComputeTemplate = "" },
		head + `imagePullPolicy: is "Never"`:          func(c *pb.Cluster) { c.ClusterSpec.HeadGroupSpec.ImagePullPolicy = "Never" },
		worker + "group_name: is empty":               func(c *pb.Cluster) { c.ClusterSpec.WorkerGroupSpec[0].GroupName = "" },
		worker + "compute_template: there is no":      func(c *pb.Cluster) { c.ClusterSpec.WorkerGroupSpec[0].ComputeTemplate = "x" },
		worker + "max_replicas: is 0":                 func(c *pb.Cluster) { c.ClusterSpec.WorkerGroupSpec[0].MaxReplicas = 0 },
		worker + "min_replicas: is above":             func(c *pb.Cluster) { c.ClusterSpec.WorkerGroupSpec[0].MinReplicas = new(int32(4)) },
		worker + "replicas: is -1":                    func(c *pb.Cluster) { c.ClusterSpec.WorkerGroupSpec[0].Replicas = -1 },
		head + "volumes[0].source: is empty":          withVolume(&pb.Volume{}),
		head + "volumes[0].volume_type: is 6":         withVolume(&pb.Volume{VolumeType: pb.Volume_VolumeType(6).Enum()}),
		head + "volumes[0].storage: is empty":         withVolume(&pb.Volume{VolumeType: pb.Volume_EPHEMERAL.Enum()}),
		head + `volumes[0].storage: "1e999999999" is`: withVolume(&pb.Volume{VolumeType: pb.Volume_EMPTY_DIR.Enum(), Storage: "1e999999999"}),
		`worker_group_spec[1].group_name: "g" is the name of another`: func(c *pb.Cluster) {
			c.ClusterSpec.WorkerGroupSpec = append(c.ClusterSpec.WorkerGroupSpec, c.ClusterSpec.WorkerGroupSpec[0])
		},
		"cluster.envs.valuesFrom[A].key: is empty": func(c *pb.Cluster) {
			c.Envs = &pb.EnvironmentVariables{ValuesFrom: map[string]*pb.EnvValueFrom{"A": nil}}
		},
		`autoscalerOptions.memory: "1 GB" is not`: func(c *pb.Cluster) {
			c.ClusterSpec.EnableInTreeAutoscaling = true
			c.ClusterSpec.AutoscalerOptions = &pb.AutoscalerOptions{Memory: "1 GB"}
		},
	} {
		message := minimalCluster()
		spoil(message)
		_, err := ClusterObject(message, inputs)
		assert.ErrorContains(t, err, want)
	}
}

func TestFaultsOfOtherMessages(t *testing.T) {
	faultOf := func(_ any, err error) error { return err }
	job := &pb.RayJob{Name: "j", Namespace: namespace, User: "ann", EntrypointNumGpus: float32(math.NaN())}
	service := minimalService()
	service.ServeConfig_V2 = ""

	for want, err := range map[string]error{
		"cluster: is missing":               faultOf(ClusterObject(nil, inputs)),
		"job.entrypointNumGpus: is NaN":     faultOf(JobObject(job, inputs)),
		"service.serve_config_V2: is empty": faultOf(ServiceObject(service, inputs)),
		"compute_template.memory: is 0":     faultOf(TemplateObject(&pb.ComputeTemplate{Name: "t", Cpu: 1}, namespace)),
		"compute_template.memory_unit: is":  faultOf(TemplateObject(&pb.ComputeTemplate{Name: "t", Cpu: 1, Memory: 1, MemoryUnit: "GB"}, namespace)),
		"jobsubmission.runtime_env: is not": faultOf(SubmissionRequest(&pb.RayJobSubmission{Entrypoint: "x", RuntimeEnv: "[hunter2"})),
		`submissionid: ".." cannot be`:      CheckSubmissionID(".."),
		`entrypoint_resources[a]: is "lots"`: faultOf(SubmissionRequest(
			&pb.RayJobSubmission{Entrypoint: "x", EntrypointResources: map[string]string{"a": "lots"}})),
	} {
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheValidatorsPathsBecomeTheMessages(t *testing.T) {
	for path, want := range map[string]string{
		"metadata.name":                                              "name",
		"spec.workerGroupSpecs[1].groupName":                         "cluster_spec.worker_group_spec[1].group_name",
		"spec.headGroupSpec.serviceType":                             "cluster_spec.head_group_spec.service_type",
		"spec.runtimeEnvYAML":                                        "runtime_env",
		"spec.entrypoint":                                            "entrypoint",
		"spec.rayClusterConfig.rayVersion":                           "version",
		"spec.rayClusterSpec.headGroupSpec.template.metadata.labels": "cluster_spec.head_group_spec.labels",
	} {
		assert.Equal(t, "root."+want, FieldName("root", path))
	}
}

func TestAnswersHaveTheStatus(t *testing.T) {
	noon := metav1.NewTime(inputs.Now.Add(300 * time.Millisecond))
	later := metav1.NewMicroTime(inputs.Now.Add(time.Minute))
	meta := metav1.ObjectMeta{Name: "x", CreationTimestamp: noon, DeletionTimestamp: &noon}
	ready := rayv1.RayClusterStatus{State: rayv1.ClusterReady, Endpoints: map[string]string{"dashboard": "8265"}}
	events := []corev1.Event{
		{ObjectMeta: metav1.ObjectMeta{Name: "e1", CreationTimestamp: noon}, FirstTimestamp: noon, Reason: "R", Message: "m", Type: "Normal"},
		{ObjectMeta: metav1.ObjectMeta{Name: "e2"}, EventTime: later, Series: &corev1.EventSeries{Count: 4, LastObservedTime: later}},
	}
	const eventsText = `[
		{id: e1, name: x-e1, createdAt: &noon "2026-03-01T12:00:00Z", firstTimestamp: *noon, lastTimestamp: *noon,
		 reason: R, message: m, type: Normal, count: 1},
		{id: e2, name: x-e2, firstTimestamp: &later "2026-03-01T12:01:00Z", lastTimestamp: *later, count: 4}]`

	// An object that could not be decoded has only these parts.
	cluster := &rayv1.RayCluster{ObjectMeta: meta, Status: ready, DecodeError: "bad"}
	assertAnswer(t, `{name: x, events: `+eventsText+`, createdAt: *noon, clusterState: ready, serviceEndpoint: {dashboard: "8265"}}`,
		ClusterMessage(cluster, events))

	job := &rayv1.RayJob{ObjectMeta: meta, Status: rayv1.RayJobStatus{
		JobID: "id", JobStatus: "FAILED", JobDeploymentStatus: "Failed", Message: "m", RayClusterName: "c", StartTime: &noon, EndTime: &noon,
	}}
	assertAnswer(t, `{name: x, createdAt: &noon "2026-03-01T12:00:00Z", deleteAt: *noon, startTime: *noon, endTime: *noon,
		jobId: id, jobStatus: FAILED, jobDeploymentStatus: Failed, message: m, rayClusterName: c}`, JobMessage(job))

	service := &rayv1.RayService{ObjectMeta: meta, DecodeError: "bad"}
	deployments := map[string]rayv1.ServeDeploymentStatus{"z": {Status: "HEALTHY"}, "d": {Status: "UPDATING", Message: "m"}}
	service.Status.ActiveServiceStatus = rayv1.ServeClusterStatus{
		RayClusterName: "c", RayClusterStatus: ready,
		ApplicationStatuses: map[string]rayv1.ApplicationStatus{"b": {Status: "RUNNING"}, "a": {Message: "m", ServeDeploymentStatuses: deployments}},
	}
	assertAnswer(t, `{name: x, rayServiceStatus: {rayServiceEvents: `+eventsText+`, rayClusterName: c, rayClusterState: ready,
		serviceEndpoint: {dashboard: "8265"}, serveApplicationStatus: [
		  {name: a, message: m, serveDeploymentStatus: [{deploymentName: d, status: UPDATING, message: m}, {deploymentName: z, status: HEALTHY}]},
		  {name: b, status: RUNNING}]}, createdAt: *noon, deleteAt: *noon}`, ServiceMessage(service, events))
}
