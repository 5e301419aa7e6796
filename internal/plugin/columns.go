package plugin

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func kindListing[T any, Object interface {
	*T
	metav1.Object
}](kind, columns string, cells func(Object) []any) listing {
	return listing{spellings(kind), rayv1.GroupVersion.WithKind(kind), "name,namespace," + columns, rowsOf(func(typed *T, name string) [][]any {
		if object := Object(typed); name == "" || name == object.GetName() {
			return [][]any{texts(append([]any{object.GetName(), object.GetNamespace()}, cells(object)...))}
		}
		return nil
	})}
}

var listings = []listing{
	kindListing(rayv1.KindRayCluster, "desired workers,available workers,cpus,gpus,tpus,memory,condition,status,age|reason,message", func(c *rayv1.RayCluster) []any {
		s := &c.Status
		return []any{s.DesiredWorkerReplicas, s.AvailableWorkerReplicas, &s.DesiredCPU, &s.DesiredGPU, &s.DesiredTPU, &s.DesiredMemory,
			leadingCondition(s.Conditions), s.State, age(&c.CreationTimestamp), conditionOf(s.Conditions, rayv1.ConditionReady).Reason, s.Reason}
	}),
	kindListing(rayv1.KindRayJob, "stage,ray status,reason,cluster,age|job id,message", func(j *rayv1.RayJob) []any {
		why := conditionOf(j.Status.Conditions, rayv1.ConditionComplete)
		return []any{j.Status.JobDeploymentStatus, j.Status.JobStatus, cmp.Or(j.Status.Reason, why.Reason), j.Status.RayClusterName, age(&j.CreationTimestamp),
			j.Status.JobID, cmp.Or(why.Message, j.Status.Message)}
	}),
	kindListing(rayv1.KindRayService, "endpoints,reason,cluster,age|pending cluster,message", func(s *rayv1.RayService) []any {
		return []any{s.Status.NumServeEndpoints, cmp.Or(s.Status.Reason, s.Status.ServiceStatus), s.Status.ActiveServiceStatus.RayClusterName, age(&s.CreationTimestamp),
			s.Status.PendingServiceStatus.RayClusterName, s.Status.Message}
	}),
	kindListing(rayv1.KindRayCronJob, "schedule,reason,active,last run,age|message", func(c *rayv1.RayCronJob) []any {
		why := conditionOf(c.Status.Conditions, rayv1.ConditionReady)
		return []any{c.Spec.Schedule, why.Reason, len(c.Status.Active), age(c.Status.LastScheduleTime), age(&c.CreationTimestamp), why.Message}
	}),
	{[]string{"workergroup", "workergroups"}, rayv1.GroupVersion.WithKind(rayv1.KindRayCluster),
		"namespace,name,min,max,replicas,cpus,gpus,tpus,memory,cluster|updated,reason", rowsOf(groupRows)},
	{[]string{"node", "nodes"}, corev1.SchemeGroupVersion.WithKind("Pod"),
		"namespace,name,cpus,gpus,tpus,memory,cluster,type,worker group,age|status,ip,host", rowsOf(nodeRows)},
}

func groupRows(cluster *rayv1.RayCluster, name string) (rows [][]any) {
	for _, group := range rayspec.Workers(&cluster.Spec) {
		if name != "" && name != group.Name {
			continue
		}
		var status rayv1.WorkerGroupStatus
		for _, other := range cluster.Status.WorkerGroups {
			if other.GroupName == group.Name {
				status = other
			}
		}
		least, most := group.Bounds()
		cpu, gpu, tpu, memory := amounts(group.RayContainer())
		rows = append(rows, texts([]any{cluster.Namespace, group.Name, least, most, fmt.Sprintf("%d/%d", status.ReadyReplicas, group.WantedPods()),
			cpu, gpu, tpu, memory, cluster.Name, status.UpdatedReplicas, status.Reason}))
	}
	return rows
}

func nodeRows(pod *corev1.Pod, name string) [][]any {
	if name != "" && name != pod.Name {
		return nil
	}
	cpu, gpu, tpu, memory := amounts(&pod.Spec.Containers[0])
	reason := podstate.Diagnose(pod).Reason
	return [][]any{texts([]any{pod.Namespace, pod.Name, cpu, gpu, tpu, memory, pod.Labels[rayv1.LabelCluster], pod.Labels[rayv1.LabelNodeType],
		pod.Labels[rayv1.LabelGroup], age(&pod.CreationTimestamp), cmp.Or(reason, "Ready"), pod.Status.PodIP, pod.Spec.NodeName})}
}

// amounts are what one node requests.
func amounts(container *corev1.Container) (cpu, gpu, tpu, memory fmt.Stringer) {
	total := corev1.ResourceList{}
	rayspec.Group{Template: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{*container}}}}.AddRequests(total)
	return total.Cpu(), new(rayspec.GPUs(total)), new(total[rayspec.ResourceTPU]), total.Memory()
}

func texts(cells []any) []any {
	for i, cell := range cells {
		cells[i] = cmp.Or(fmt.Sprint(cell), "<none>")
	}
	return cells
}

func age(since *metav1.Time) string {
	if since == nil {
		return ""
	}
	return duration.HumanDuration(time.Since(since.Time))
}

func conditionOf(conditions []metav1.Condition, kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
}

// leadingCondition is why a cluster is not ready, or else how far it has come.
func leadingCondition(conditions []metav1.Condition) string {
	for _, kind := range []string{rayv1.ConditionSuspended, rayv1.ConditionSuspending} {
		if meta.IsStatusConditionTrue(conditions, kind) {
			return kind
		}
	}
	if ready := conditionOf(conditions, rayv1.ConditionReady); ready.Status == metav1.ConditionFalse {
		return ready.Reason
	} else if meta.IsStatusConditionTrue(conditions, rayv1.ConditionProvisioned) {
		return rayv1.ConditionProvisioned
	}
	return ""
}
