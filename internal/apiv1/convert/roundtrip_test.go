package convert

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const seeds = 300

// notSentBack are the fields that only answers have, and the cluster's envs, which come back in each group.
var notSentBack = sets.New[protoreflect.FullName](
	"proto.Cluster.envs", "proto.Cluster.created_at", "proto.Cluster.deleted_at", "proto.Cluster.cluster_state",
	"proto.Cluster.events", "proto.Cluster.service_endpoint",
	"proto.RayJob.created_at", "proto.RayJob.delete_at", "proto.RayJob.job_status", "proto.RayJob.job_deployment_status",
	"proto.RayJob.message", "proto.RayJob.start_time", "proto.RayJob.end_time", "proto.RayJob.ray_cluster_name",
	"proto.RayService.created_at", "proto.RayService.delete_at", "proto.RayService.ray_service_status",
)

// stored is an object as Kubernetes would give it back.
func stored[Object any](t *testing.T, object *Object, err error) *Object {
	t.Helper()
	require.NoError(t, err)
	text, err := json.Marshal(object)
	require.NoError(t, err)
	read := new(Object)
	require.NoError(t, json.Unmarshal(text, read))
	return read
}

func requireSame(t *testing.T, want, got proto.Message, about ...any) {
	t.Helper()
	require.Equal(t, prototext.Format(want), prototext.Format(got), about...)
}

// checkRoundTrips also fails if some field was never set, so that none can be lost unseen.
func checkRoundTrips[Message proto.Message](t *testing.T, generate func(dice) Message, roundTrip func(Message) Message) {
	everSet := sets.New[protoreflect.FullName]()
	for seed := range seeds {
		sent := generate(seeded(seed))
		requireSame(t, generate(seeded(seed)), roundTrip(sent), "seed %d", seed)

		require.NoError(t, protorange.Range(sent.ProtoReflect(), func(values protopath.Values) error {
			if field := values.Index(-1).Step.FieldDescriptor(); field != nil {
				everSet.Insert(field.FullName())
			}
			return nil
		}))
	}
	assert.Empty(t, sets.List(sentFields(generate(seeded(0)).ProtoReflect().Descriptor()).Difference(everSet)))
}

func sentFields(message protoreflect.MessageDescriptor) sets.Set[protoreflect.FullName] {
	names := sets.New[protoreflect.FullName]()
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		if notSentBack.Has(field.FullName()) {
			continue
		}
		names.Insert(field.FullName())
		if field.IsMap() {
			field = field.MapValue()
		}
		if field.Message() != nil {
			names = names.Union(sentFields(field.Message()))
		}
	}
	return names
}

func TestTemplatesMakeTheRoundTrip(t *testing.T) {
	checkRoundTrips(t, dice.template, func(sent *pb.ComputeTemplate) *pb.ComputeTemplate {
		template, err := TemplateObject(sent, namespace)
		read, err := computetemplate.In(stored(t, template.ConfigMap(), err))
		require.NoError(t, err)
		return TemplateMessage(read)
	})
}

func TestClustersMakeTheRoundTrip(t *testing.T) {
	checkRoundTrips(t, dice.cluster, func(sent *pb.Cluster) *pb.Cluster {
		cluster, err := ClusterObject(sent, inputs)
		answer := ClusterMessage(stored(t, cluster, err), nil)
		require.Equal(t, "2026-03-01T12:00:00Z", answer.Annotations[createdAnnotation])
		delete(answer.Annotations, createdAnnotation)
		return answer
	})
}

func TestJobsMakeTheRoundTrip(t *testing.T) {
	checkRoundTrips(t, dice.job, func(sent *pb.RayJob) *pb.RayJob {
		job, err := JobObject(sent, inputs)
		return JobMessage(stored(t, job, err))
	})
}

func TestServicesMakeTheRoundTrip(t *testing.T) {
	checkRoundTrips(t, dice.service, func(sent *pb.RayService) *pb.RayService {
		service, err := ServiceObject(sent, inputs)
		return ServiceMessage(stored(t, service, err), nil)
	})
}

// Ray gives no numbers back, so the way back is the test's own.
func TestSubmissionsReachRayWhole(t *testing.T) {
	checkRoundTrips(t, dice.submission, func(sent *pb.RayJobSubmission) *pb.RayJobSubmission {
		request, err := SubmissionRequest(sent)
		return submissionIn(t, stored(t, request, err))
	})
}

func submissionIn(t *testing.T, request *rayspec.Submission) *pb.RayJobSubmission {
	message := &pb.RayJobSubmission{
		Entrypoint: request.Entrypoint, SubmissionId: ptr.Deref(request.ID, ""), Metadata: request.Metadata,
		EntrypointNumCpus: float32(request.CPUs), EntrypointNumGpus: float32(request.GPUs),
		EntrypointResources: map[string]string{},
	}
	for name, amount := range request.Resources {
		message.EntrypointResources[name] = fmt.Sprint(amount)
	}
	if request.RuntimeEnv != nil {
		text, err := json.Marshal(request.RuntimeEnv)
		require.NoError(t, err)
		message.RuntimeEnv = string(text)
	}
	return message
}
