package plugin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// listing is one kind of `get`.
type listing struct {
	// words name the command. The singular comes first, and its plural second.
	words []string
	// kind is what is read.
	kind schema.GroupVersionKind
	// withinCluster is set if the rows are parts of a cluster, so that --ray-cluster applies.
	withinCluster bool

	columns     []string
	wideColumns []string
	rows        func(*unstructured.Unstructured) []row
}

func (l listing) plural() string { return l.words[1] }

// row has a value for each column of its listing.
type row map[string]any

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

var listings = []listing{
	{
		words: spellings(rayv1.KindRayCluster),
		kind:  rayv1.GroupVersion.WithKind(rayv1.KindRayCluster),
		columns: []string{
			"name", "namespace", "desired workers", "available workers",
			"cpus", "gpus", "tpus", "memory", "condition", "status", "age",
		},
		wideColumns: []string{"reason", "message"},
		rows:        decoding(clusterRows),
	},
	{
		words:       spellings(rayv1.KindRayJob),
		kind:        rayv1.GroupVersion.WithKind(rayv1.KindRayJob),
		columns:     []string{"name", "namespace", "stage", "ray status", "reason", "cluster", "age"},
		wideColumns: []string{"job id", "exception", "message"},
		rows:        decoding(jobRows),
	},
	{
		words:       spellings(rayv1.KindRayService),
		kind:        rayv1.GroupVersion.WithKind(rayv1.KindRayService),
		columns:     []string{"name", "namespace", "endpoints", "reason", "cluster", "age"},
		wideColumns: []string{"pending cluster", "message"},
		rows:        decoding(serviceRows),
	},
	{
		words:       spellings(rayv1.KindRayCronJob),
		kind:        rayv1.GroupVersion.WithKind(rayv1.KindRayCronJob),
		columns:     []string{"name", "namespace", "schedule", "reason", "active", "last run", "age", "next run", "last result"},
		wideColumns: []string{"message", "last job"},
		rows:        decoding(cronJobRows),
	},
	{
		words:       spellings(poolv1.KindRayClusterPool),
		kind:        poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool),
		columns:     []string{"name", "namespace", "size", "ready", "starting", "taken", "max", "waiting jobs", "reason", "age"},
		wideColumns: []string{"shrinks after", "message"},
		rows:        decoding(poolRows),
	},
	{
		words:         []string{"workergroup", "workergroups"},
		kind:          rayv1.GroupVersion.WithKind(rayv1.KindRayCluster),
		withinCluster: true,
		columns:       []string{"namespace", "name", "min", "max", "replicas", "cpus", "gpus", "tpus", "memory", "cluster"},
		wideColumns:   []string{"updated", "reason"},
		rows:          decoding(groupRows),
	},
	{
		words:         []string{"node", "nodes"},
		kind:          podKind,
		withinCluster: true,
		columns:       []string{"namespace", "name", "cpus", "gpus", "tpus", "memory", "cluster", "type", "worker group", "age"},
		wideColumns:   []string{"status", "ip", "host"},
		rows:          decoding(nodeRows),
	},
}

// decoding lets rows take a typed object. One that cannot be decoded has no rows.
func decoding[T any](rows func(*T) []row) func(*unstructured.Unstructured) []row {
	return func(object *unstructured.Unstructured) []row {
		text, err := object.MarshalJSON()
		if err != nil {
			return nil
		}
		typed := new(T)
		if err := json.Unmarshal(text, typed); err != nil {
			return nil
		}
		return rows(typed)
	}
}

func clusterRows(cluster *rayv1.RayCluster) []row {
	status := &cluster.Status
	unmet := unmetDemand(status.Conditions)
	return []row{{
		"name":              cluster.Name,
		"namespace":         cluster.Namespace,
		"desired workers":   status.DesiredWorkerReplicas,
		"available workers": status.AvailableWorkerReplicas,
		"cpus":              &status.DesiredCPU,
		"gpus":              &status.DesiredGPU,
		"tpus":              &status.DesiredTPU,
		"memory":            &status.DesiredMemory,
		"condition":         cmp.Or(unmet.Reason, leadingCondition(status.Conditions)),
		"status":            status.State,
		"age":               age(&cluster.CreationTimestamp),
		"reason":            cmp.Or(unmet.Reason, conditionOf(status.Conditions, rayv1.ConditionReady).Reason),
		"message":           cmp.Or(unmet.Message, status.Reason),
	}}
}

func jobRows(job *rayv1.RayJob) []row {
	status := &job.Status
	complete := conditionOf(status.Conditions, rayv1.ConditionComplete)
	return []row{{
		"name":       job.Name,
		"namespace":  job.Namespace,
		"stage":      status.JobDeploymentStatus,
		"ray status": status.JobStatus,
		"reason":     cmp.Or(status.Reason, complete.Reason),
		"cluster":    status.RayClusterName,
		"age":        age(&job.CreationTimestamp),
		"job id":     status.JobID,
		"exception":  status.Exception,
		"message":    ray.WithoutLog(cmp.Or(complete.Message, status.Message)),
	}}
}

func serviceRows(service *rayv1.RayService) []row {
	status := &service.Status
	return []row{{
		"name":            service.Name,
		"namespace":       service.Namespace,
		"endpoints":       status.NumServeEndpoints,
		"reason":          cmp.Or(status.Reason, status.ServiceStatus),
		"cluster":         status.ActiveServiceStatus.RayClusterName,
		"age":             age(&service.CreationTimestamp),
		"pending cluster": status.PendingServiceStatus.RayClusterName,
		"message":         status.Message,
	}}
}

func cronJobRows(cron *rayv1.RayCronJob) []row {
	ready := conditionOf(cron.Status.Conditions, rayv1.ConditionReady)
	last := ptr.Deref(cron.Status.LastResult, rayv1.RunResult{})
	return []row{{
		"next run":    timeUntil(cron.Status.NextScheduleTime),
		"last result": describeResult(last),
		"last job":    last.JobName,
		"name":        cron.Name,
		"namespace":   cron.Namespace,
		"schedule":    cron.Spec.Schedule,
		"reason":      ready.Reason,
		"active":      len(cron.Status.Active),
		"last run":    age(cron.Status.LastScheduleTime),
		"age":         age(&cron.CreationTimestamp),
		"message":     ready.Message,
	}}
}

func poolRows(pool *poolv1.RayClusterPool) []row {
	ready := conditionOf(pool.Status.Conditions, rayv1.ConditionReady)
	cells := row{
		"name":          pool.Name,
		"namespace":     pool.Namespace,
		"size":          pool.Spec.Size,
		"ready":         pool.Status.Ready,
		"starting":      pool.Status.Starting,
		"taken":         pool.Status.Taken,
		"max":           "",
		"waiting jobs":  pool.Status.WaitingJobs,
		"reason":        ready.Reason,
		"age":           age(&pool.CreationTimestamp),
		"shrinks after": "",
		"message":       ready.Message,
	}
	if most := pool.Spec.MaxClusters; most != nil {
		cells["max"] = *most
	}
	if seconds := pool.Spec.ShrinkAfterSeconds; seconds != nil {
		cells["shrinks after"] = duration.HumanDuration(time.Duration(*seconds) * time.Second)
	}
	return []row{cells}
}

func timeUntil(next *metav1.Time) string {
	if next == nil {
		return ""
	}
	left := time.Until(next.Time)
	if left < 0 {
		return "due"
	}
	return "in " + duration.HumanDuration(left)
}

// describeResult is as in "Failed (AppFailed) 5m ago".
func describeResult(result rayv1.RunResult) string {
	text := string(result.Outcome)
	if text == "" {
		return ""
	}
	if result.Reason != "" && result.Reason != text {
		text += " (" + result.Reason + ")"
	}
	return text + " " + age(&result.EndTime) + " ago"
}

func groupRows(cluster *rayv1.RayCluster) []row {
	statuses := map[string]rayv1.WorkerGroupStatus{}
	for _, status := range cluster.Status.WorkerGroups {
		statuses[status.GroupName] = status
	}

	var rows []row
	for _, group := range rayspec.Workers(&cluster.Spec) {
		status := statuses[group.Name]
		least, most := group.Bounds()
		cells := row{
			"namespace": cluster.Namespace,
			"name":      group.Name,
			"min":       least,
			"max":       most,
			"replicas":  fmt.Sprintf("%d/%d", status.ReadyReplicas, group.WantedPods()),
			"cluster":   cluster.Name,
			"updated":   status.UpdatedReplicas,
			"reason":    status.Reason,
		}
		cells.addRequests(group.RayContainer())
		rows = append(rows, cells)
	}
	return rows
}

func nodeRows(pod *corev1.Pod) []row {
	cells := row{
		"namespace":    pod.Namespace,
		"name":         pod.Name,
		"cluster":      pod.Labels[rayv1.LabelCluster],
		"type":         podstate.NodeType(pod),
		"worker group": podstate.Group(pod),
		"age":          age(&pod.CreationTimestamp),
		"status":       cmp.Or(podstate.Diagnose(pod).Reason, "Ready"),
		"ip":           pod.Status.PodIP,
		"host":         pod.Spec.NodeName,
	}
	cells.addRequests(podstate.RayContainer(pod))
	return []row{cells}
}

// addRequests fills in what one node's Ray container requests.
func (r row) addRequests(container *corev1.Container) {
	alone := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{*container}}}
	requests := corev1.ResourceList{}
	rayspec.Group{Template: alone}.AddRequests(requests)

	r["cpus"] = requests.Cpu()
	r["gpus"] = new(rayspec.GPUs(requests))
	r["tpus"] = new(requests[rayspec.ResourceTPU])
	r["memory"] = requests.Memory()
}

func age(since *metav1.Time) string {
	if since == nil {
		return ""
	}
	return duration.HumanDuration(time.Since(since.Time))
}

// conditionOf is empty if there is no condition of that type.
func conditionOf(conditions []metav1.Condition, kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
}

// leadingCondition is why a cluster is not ready, or else how far it has come.
func leadingCondition(conditions []metav1.Condition) string {
	ready := conditionOf(conditions, rayv1.ConditionReady)
	switch {
	case meta.IsStatusConditionTrue(conditions, rayv1.ConditionSuspended):
		return rayv1.ConditionSuspended
	case meta.IsStatusConditionTrue(conditions, rayv1.ConditionSuspending):
		return rayv1.ConditionSuspending
	case ready.Status == metav1.ConditionFalse:
		return ready.Reason
	case meta.IsStatusConditionTrue(conditions, rayv1.ConditionProvisioned):
		return rayv1.ConditionProvisioned
	}
	return ""
}
