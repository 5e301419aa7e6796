package convert

import (
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

const namespace = "ml"

var inputs = Inputs{
	Namespace: namespace,
	Now:       time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
	Templates: Templates{
		"small": {Name: "small", CPU: 1, Memory: 2},
		"gpu": {
			Name: "gpu", CPU: 8, Memory: 512, MemoryUnit: "Mi", GPU: 2,
			ExtendedResources: map[string]uint32{"example.com/fpga": 1, "example.com/none": 0},
			Tolerations:       []corev1.Toleration{{Key: "gpu", Operator: "Exists"}, {Key: "a", Value: "b", Effect: "NoExecute"}},
		},
	},
}

// dice makes valid messages, each in the one form in which an answer has it.
type dice struct{ *rand.Rand }

func seeded(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func maybe[T any](d dice, value T) T { return pick(d, value, *new(T)) }

func (d dice) flip() bool   { return d.IntN(2) == 0 }
func (d dice) word() string { return pick(d, "a", "b", "team", "x-1") }
func (d dice) text() string { return pick(d, "", "1", "$HOME", "two words", "é\n\"<") }

func (d dice) entries() map[string]string {
	entries := map[string]string{}
	for range d.IntN(3) {
		entries[d.word()] = d.text()
	}
	return entries
}

func (d dice) template() *pb.ComputeTemplate {
	template := &pb.ComputeTemplate{
		Name: d.word(), Namespace: namespace, Cpu: 1 + d.Uint32N(64), Memory: d.Uint32() | 1,
		MemoryUnit: pick(d, "Mi", "Gi", "G"), Gpu: d.Uint32N(3), GpuAccelerator: maybe(d, "amd.com/gpu"),
		ExtendedResources: maybe(d, map[string]uint32{"example.com/" + d.word(): d.Uint32()}),
	}
	for range d.IntN(3) {
		template.Tolerations = append(template.Tolerations, &pb.PodToleration{
			Key: d.word(), Operator: maybe(d, "Exists"), Value: d.text(), Effect: maybe(d, "NoExecute"),
			TolerationSeconds: maybe(d, new(d.Int32N(100))),
		})
	}
	return template
}

func (d dice) variables() *pb.EnvironmentVariables {
	variables := &pb.EnvironmentVariables{Values: map[string]string{}, ValuesFrom: map[string]*pb.EnvValueFrom{}}
	for i := range 1 + d.IntN(3) {
		name := fmt.Sprint("VARIABLE_", i)
		source := &pb.EnvValueFrom{Source: pb.EnvValueFrom_Source(d.IntN(4)), Key: d.word()}
		if source.Source != pb.EnvValueFrom_FIELD {
			source.Name = d.word()
		}
		if d.flip() {
			variables.Values[name] = d.text()
		} else {
			variables.ValuesFrom[name] = source
		}
	}
	return maybe(d, variables)
}

func (d dice) volumes() (volumes []*pb.Volume) {
	for i := range d.IntN(4) {
		kind := pb.Volume_VolumeType(d.IntN(6))
		volume := &pb.Volume{
			Name: fmt.Sprint("volume-", i), MountPath: fmt.Sprint("/mnt/", i), VolumeType: &kind, ReadOnly: d.flip(),
			MountPropagationMode: pb.Volume_MountPropagationMode(d.IntN(3)), Source: d.word(),
		}
		switch kind {
		case pb.Volume_HOST_PATH:
			volume.HostPathType = pb.Volume_HostPathType(d.IntN(2))
		case pb.Volume_EPHEMERAL:
			volume.Source = ""
			volume.Storage = pick(d, "1Gi", "500M")
			volume.StorageClassName = maybe(d, d.word())
			volume.AccessMode = pb.Volume_AccessMode(d.IntN(3))
		case pb.Volume_CONFIGMAP, pb.Volume_SECRET:
			volume.Items = d.entries()
		case pb.Volume_EMPTY_DIR:
			volume.Source = ""
			volume.Storage = maybe(d, "64Mi")
		}
		volumes = append(volumes, volume)
	}
	return volumes
}

func (d dice) security() *pb.SecurityContext {
	return pick(d,
		nil,
		&pb.SecurityContext{Privileged: new(d.flip())},
		&pb.SecurityContext{Capabilities: &pb.Capabilities{Add: []string{"SYS_PTRACE"}, Drop: maybe(d, []string{"ALL"})}})
}

func (d dice) worker(name string, autoscales bool) *pb.WorkerGroupSpec {
	worker := &pb.WorkerGroupSpec{
		GroupName: name, ComputeTemplate: pick(d, "small", "gpu"), Image: maybe(d, "example.com/"+d.word()),
		Replicas: d.Int32N(3), MinReplicas: maybe(d, new(1+d.Int32N(2))), MaxReplicas: 2 + d.Int32N(5),
		RayStartParams: d.entries(), Volumes: d.volumes(), ServiceAccount: maybe(d, d.word()),
		ImagePullSecret: maybe(d, d.word()), Environment: d.variables(), Annotations: d.entries(),
		Labels: d.entries(), ImagePullPolicy: maybe(d, "Always"), SecurityContext: d.security(),
	}
	if worker.MinReplicas == nil && worker.Replicas > 0 {
		worker.MinReplicas = new(worker.Replicas)
		if autoscales {
			worker.MinReplicas = new(int32(0))
		}
	}
	return worker
}

func (d dice) clusterSpec() *pb.ClusterSpec {
	head := &pb.HeadGroupSpec{
		ComputeTemplate: pick(d, "small", "gpu"), Image: maybe(d, "example.com/"+d.word()),
		ServiceType: maybe(d, "NodePort"), EnableIngress: d.flip(), RayStartParams: map[string]string{d.word(): d.text()},
		Volumes: d.volumes(), ServiceAccount: maybe(d, d.word()), ImagePullSecret: maybe(d, d.word()),
		Environment: d.variables(), Annotations: d.entries(), Labels: d.entries(),
		ImagePullPolicy: maybe(d, "Always"), SecurityContext: d.security(),
	}
	spec := &pb.ClusterSpec{HeadGroupSpec: head, EnableInTreeAutoscaling: d.flip(), HeadServiceAnnotations: d.entries()}
	for i := range d.IntN(3) {
		spec.WorkerGroupSpec = append(spec.WorkerGroupSpec, d.worker(fmt.Sprint("group-", i), spec.EnableInTreeAutoscaling))
	}
	if spec.EnableInTreeAutoscaling {
		spec.AutoscalerOptions = maybe(d, d.autoscaler(head.Volumes))
	}
	return spec
}

func (d dice) autoscaler(headVolumes []*pb.Volume) *pb.AutoscalerOptions {
	source := &pb.EnvValueFrom{Source: pick(d, pb.EnvValueFrom_CONFIGMAP, pb.EnvValueFrom_SECRET), Name: d.word()}
	options := &pb.AutoscalerOptions{
		IdleTimeoutSeconds: 1 + d.Int32N(100), UpscalingMode: maybe(d, "Conservative"), Image: maybe(d, d.word()),
		ImagePullPolicy: maybe(d, "Always"), Volumes: maybe(d, headVolumes),
		Envs: maybe(d, &pb.EnvironmentVariables{Values: d.entries(), ValuesFrom: map[string]*pb.EnvValueFrom{"0": source}}),
	}
	if d.flip() {
		options.Cpu = pick(d, "2", "250m")
		options.Memory = pick(d, "1Gi", "300Mi")
	}
	return options
}

func (d dice) cluster() *pb.Cluster {
	return &pb.Cluster{
		Name: d.word(), Namespace: namespace, User: d.word(), Version: pick(d, "2.9.3", "2.54.0"),
		Environment: pb.Cluster_Environment(d.IntN(4)), ClusterSpec: d.clusterSpec(), Annotations: d.entries(),
	}
}

func (d dice) job() *pb.RayJob {
	job := &pb.RayJob{
		Name: d.word(), Namespace: namespace, User: d.word(), Entrypoint: d.text(), Metadata: d.entries(),
		RuntimeEnv: maybe(d, "pip: [a]"), JobId: maybe(d, d.word()), ShutdownAfterJobFinishes: d.flip(),
		TtlSecondsAfterFinished: d.Int32N(3), ActiveDeadlineSeconds: d.Int32N(3),
		EntrypointNumCpus: maybe(d, d.Float32()), EntrypointNumGpus: maybe(d, d.Float32()), EntrypointResources: maybe(d, `{"a": 1}`),
		JobSubmitter: maybe(d, &pb.RayJobSubmitter{Image: maybe(d, d.word()), Cpu: maybe(d, "200m"), Memory: maybe(d, "2Gi")}),
	}
	if d.flip() {
		job.ClusterSelector = map[string]string{"ray.io/cluster": d.word()}
	} else {
		job.Version = "2.54.0"
		job.ClusterSpec = d.clusterSpec()
	}
	return job
}

func (d dice) service() *pb.RayService {
	return &pb.RayService{
		Name: "s", Namespace: namespace, User: d.word(), Version: pick(d, "2.9.3", "2.54.0"), ClusterSpec: d.clusterSpec(),
		ServeConfig_V2: "applications: [] # " + d.word(), RayServiceStatus: &pb.RayServiceStatus{},
		ServiceUnhealthySecondThreshold: d.Int32N(3), DeploymentUnhealthySecondThreshold: d.Int32N(3),
	}
}

func (d dice) submission() *pb.RayJobSubmission {
	return &pb.RayJobSubmission{
		Entrypoint: "echo " + d.text(), SubmissionId: maybe(d, d.word()), Metadata: d.entries(),
		RuntimeEnv:        maybe(d, `{"pip":["`+d.word()+`"]}`),
		EntrypointNumCpus: maybe(d, d.Float32()), EntrypointNumGpus: maybe(d, d.Float32()),
		EntrypointResources: maybe(d, map[string]string{d.word(): pick(d, "1", "0.25")}),
	}
}
