package raycluster

import (
	"cmp"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// task is a write that the API server can refuse, and that is then retried with back-off.
type task struct {
	verb    apply.Change
	kind    string
	subject string
}

// The kinds of pod task. Each is a word in an event's reason.
const (
	kindAnyPod     = "Pod"
	kindHeadPod    = "HeadPod"
	kindWorkerPod  = "WorkerPod"
	kindWholeGroup = "WorkerPodCollection"
	kindAllPods    = "PodCollection"
)

const kindNetworkPolicy = "NetworkPolicy"

var (
	createHeadTask = task{verb: apply.Create, kind: kindHeadPod, subject: rayv1.HeadGroupName}
	deleteHeadTask = task{verb: apply.Delete, kind: kindHeadPod, subject: rayv1.HeadGroupName}
	deleteAllTask  = task{verb: apply.Delete, kind: kindAllPods}
	deleteLostTask = task{verb: apply.Delete, kind: kindAnyPod, subject: "lost"}
	// discardTask deletes the new pods that have lost their marks.
	discardTask = task{verb: apply.Delete, kind: kindAnyPod, subject: "changed"}
	restampTask = task{verb: apply.Update, kind: kindAnyPod}
	// trialTask is the dry run of the new pods that comes before outdated ones are deleted.
	trialTask = task{verb: apply.Create, kind: kindAnyPod, subject: "trial"}

	certificatesTask = task{verb: apply.Create, kind: "PKI"}
	shutdownTask     = task{verb: apply.Update, kind: rayv1.KindRayCluster}
	cleanupTask      = task{verb: apply.Create, kind: "RedisCleanupJob"}

	snapshotFinalizerTask = task{verb: apply.Update, kind: rayv1.KindRayCluster, subject: "finalizer"}
	snapshotRequestTask   = task{verb: apply.Update, kind: rayv1.KindRayCluster, subject: "request"}
)

func createWorkersTask(group string) task {
	return task{verb: apply.Create, kind: kindWorkerPod, subject: group}
}

func deleteWorkersTask(group string) task {
	return task{verb: apply.Delete, kind: kindWorkerPod, subject: group}
}

func deleteGroupTask(group string) task {
	return task{verb: apply.Delete, kind: kindWholeGroup, subject: group}
}

func childTask(verb apply.Change, object client.Object) task {
	return task{verb: verb, kind: apply.KindOf(object), subject: object.GetName()}
}

func (t task) onPods() bool {
	return slices.Contains([]string{kindAnyPod, kindHeadPod, kindWorkerPod, kindWholeGroup, kindAllPods}, t.kind)
}

func (t task) onChildren() bool { return !t.onPods() && t.kind != rayv1.KindRayCluster }

func compareTasks(a, b task) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject), cmp.Compare(a.verb, b.verb))
}

// eventReason is KubeRay's reason for a refused task, which alerts match.
func (t task) eventReason(err error) string {
	switch {
	case t == certificatesTask:
		return reasons.MTLSFailedToReconcile
	case t.kind == kindNetworkPolicy && errors.Is(err, apply.ErrForeign):
		return reasons.NetworkPolicyNameCollision
	}
	return reasons.Refused(t.verb, t.kind)
}

// causeOfRefusal is what status says of a refused task.
func (t task) causeOfRefusal(err error) cause.Cause {
	reason := cmp.Or(admission.Reason(err), t.eventReason(err))
	if apply.OverQuota(err) {
		reason = reasons.QuotaExceeded
	}
	return *cause.FromError(reason, err).Ranked(cause.NeedsUser)
}

// replicaFailure is the reason of the ReplicaFailure condition for a refused task, or empty.
func (t task) replicaFailure() string {
	switch {
	case t == deleteAllTask:
		return reasons.FailedDeleteAllPods
	case t == createHeadTask:
		return reasons.FailedCreateHeadPod
	case t == deleteHeadTask:
		return reasons.FailedDeleteHeadPod
	case t == createWorkersTask(t.subject):
		return reasons.FailedCreateWorkerPod
	case t == deleteLostTask, t == deleteWorkersTask(t.subject), t == deleteGroupTask(t.subject):
		return reasons.FailedDeleteWorkerPod
	}
	return ""
}
