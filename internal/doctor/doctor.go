// Package doctor finds out why a Ray object does not work. It reads with its caller's own rights, and leaves out
// whatever those do not allow.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
)

// Health is how a node of the tree is doing.
type Health string

// The values of Health.
const (
	Healthy Health = "ok"
	Waiting Health = "waiting"
	Broken  Health = "broken"
	Off     Health = "off"
)

// Node is an object, a group or a pod.
type Node struct {
	Kind     string  `json:"kind"`
	Name     string  `json:"name"`
	State    string  `json:"state"`
	Health   Health  `json:"health"`
	Children []*Node `json:"children,omitempty"`
}

// Finding is one thing that is wrong.
type Finding struct {
	// Cause is one word, for scripts.
	Cause   string   `json:"cause"`
	Where   string   `json:"where"`
	Problem string   `json:"problem"`
	Log     []string `json:"log,omitempty"`
	Cure    string   `json:"cure"`
}

// Report has the findings in the order in which to mend them.
type Report struct {
	Tree     *Node     `json:"tree"`
	Findings []Finding `json:"findings"`
	// Unchecked is what the caller may not read.
	Unchecked []string `json:"unchecked,omitempty"`
}

// Doctor examines objects.
type Doctor struct {
	Client client.Reader
	// Log reads the last lines of a container's log, or of its run before.
	Log func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error)
}

type visit struct {
	Doctor
	Report
	namespace string
}

// newObject is how long the operator may take to notice an object.
const newObject = 5 * time.Second

// Examine takes any of the four kinds.
func (d Doctor) Examine(ctx context.Context, object client.Object) Report {
	v := &visit{Doctor: d, namespace: object.GetNamespace(), Report: Report{Findings: []Finding{}}}
	switch object := object.(type) {
	case *rayv1.RayCluster:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.cluster(ctx, object)
	case *rayv1.RayJob:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.job(ctx, object)
	case *rayv1.RayService:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.service(ctx, object)
	case *rayv1.RayCronJob:
		v.checkOperator(ctx, object, object.Status.Conditions, nil)
		v.Tree = v.cronJob(ctx, object)
	}
	if len(v.Findings) > 0 && v.Tree.Health != Healthy {
		v.Tree.Health = Broken
	}
	return v.Report
}

// find adds a finding, unless there is one like it: the pods of a group tend to fail alike.
func (v *visit) find(finding Finding) {
	finding.Problem = plain(finding.Problem)
	finding.Cure = cmp.Or(finding.Cure, cureFor(finding.Cause))
	if !slices.ContainsFunc(v.Findings, func(other Finding) bool { return other.Cause == finding.Cause && other.Where == finding.Where }) {
		v.Findings = append(v.Findings, finding)
	}
}

func (v *visit) list(ctx context.Context, what string, list client.ObjectList, options ...client.ListOption) {
	err := v.Client.List(ctx, list, append(options, client.InNamespace(v.namespace))...)
	if err != nil && !slices.Contains(v.Unchecked, what) {
		v.Unchecked = append(v.Unchecked, what)
	}
}

func named(object client.Object) string { return apply.KindOf(object) + " " + object.GetName() }

func condition(conditions []metav1.Condition, kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
}

func (v *visit) checkOperator(ctx context.Context, object client.Object, conditions []metav1.Condition, managedBy *string) {
	if rayv1.ManagedElsewhere(managedBy) {
		return
	}
	var leases coordinationv1.LeaseList
	_ = v.Client.List(ctx, &leases, client.MatchingFields{"metadata.name": config.LeaseName}) // few users may read them
	held := slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < time.Minute
	})
	switch unseen := len(conditions) == 0 && time.Since(object.GetCreationTimestamp().Time) > newObject; {
	case unseen && held:
		v.find(Finding{Cause: "NotWatched", Where: named(object), Problem: "An operator runs, but it has never looked at this object."})
	case unseen:
		v.find(Finding{Cause: "NoOperator", Where: named(object), Problem: "No operator has looked at this object."})
	case len(leases.Items) > 0 && !held:
		v.find(Finding{Cause: "NoOperator", Where: named(object), Problem: "No operator holds the lease, so nothing is healed and status may be out of date."})
	}
}

func (v *visit) clusterNamed(ctx context.Context, parent *Node, name, role string) {
	if cluster := (&rayv1.RayCluster{}); name != "" && v.Client.Get(ctx, client.ObjectKey{Namespace: v.namespace, Name: name}, cluster) == nil {
		node := v.cluster(ctx, cluster)
		node.State = role + node.State
		parent.Children = append(parent.Children, node)
	}
}

func (v *visit) job(ctx context.Context, job *rayv1.RayJob) *Node {
	status, before := &job.Status, len(v.Findings)
	node := &Node{Kind: rayv1.KindRayJob, Name: job.Name, State: cmp.Or(string(status.JobDeploymentStatus), "New"), Health: cmp.Or(map[rayv1.JobDeploymentStatus]Health{
		rayv1.JobComplete: Healthy, rayv1.JobRunning: Healthy, rayv1.JobFailed: Broken, rayv1.JobValidationFailed: Broken, rayv1.JobSuspended: Off,
	}[status.JobDeploymentStatus], Waiting)}
	if status.JobStatus != "" {
		node.State += ", and Ray says " + string(status.JobStatus)
	}
	v.clusterNamed(ctx, node, status.RayClusterName, "")
	if status.JobDeploymentStatus == rayv1.JobComplete {
		v.Findings = v.Findings[:before] // its cluster no longer matters
		return node
	}
	var submitters corev1.PodList
	v.list(ctx, "pods", &submitters, client.MatchingLabels{rayv1.LabelOriginKind: rayv1.KindRayJob, rayv1.LabelOriginName: job.Name})
	for i := range submitters.Items {
		if pod := &submitters.Items[i]; pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning {
			node.Children = append(node.Children, v.pod(ctx, pod, "the submitter of "+named(job), false))
		}
	}
	switch waiting := condition(status.Conditions, rayv1.ConditionComplete); {
	case node.Health == Broken:
		result := &corev1.ConfigMap{}
		_ = v.Client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: job.Name + "-result"}, result)
		problem, _, _ := strings.Cut(status.Message, ", last available logs")
		v.find(Finding{Cause: status.Reason, Where: named(job), Problem: problem, Log: lastLines(result.Data["log"])})
	case len(v.Findings) == before && (strings.HasPrefix(waiting.Reason, "FailedTo") || slices.Contains([]string{"RayClusterNotFound", "RayUnreachable", "SubmitterHasNoPod"}, waiting.Reason)):
		v.find(Finding{Cause: waiting.Reason, Where: named(job), Problem: waiting.Message})
	}
	return node
}

func (v *visit) service(ctx context.Context, service *rayv1.RayService) *Node {
	status := &service.Status
	node := &Node{Kind: rayv1.KindRayService, Name: service.Name, Health: Waiting, State: fmt.Sprintf("%s, %d endpoints", cmp.Or(status.Reason, "New"), status.NumServeEndpoints)}
	v.clusterNamed(ctx, node, status.ActiveServiceStatus.RayClusterName, "active, ")
	v.clusterNamed(ctx, node, status.PendingServiceStatus.RayClusterName, "pending, ")
	switch {
	case status.Reason == "Serving":
		node.Health = Healthy
	case strings.HasPrefix(status.Reason, "Suspend"):
		node.Health = Off
	case !transient(status.Reason) && !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Cause == causeOf(status.Reason) }):
		finding := Finding{Cause: status.Reason, Where: named(service), Problem: status.Message}
		if first, rest, traceback := strings.Cut(status.Message, "\n"); traceback {
			finding.Problem, finding.Log = strings.TrimSuffix(first, "Traceback (most recent call last):"), lastLines(rest)
		}
		if strings.Contains(status.Message, "ModuleNotFoundError") || strings.Contains(status.Message, "ImportError") {
			finding.Cause = "ServeImportError"
		}
		v.find(finding)
	}
	return node
}

func (v *visit) cronJob(ctx context.Context, cron *rayv1.RayCronJob) *Node {
	ready := condition(cron.Status.Conditions, rayv1.ConditionReady)
	node := &Node{Kind: rayv1.KindRayCronJob, Name: cron.Name, State: cmp.Or(ready.Reason, "New"), Health: Healthy}
	if cron.Spec.Suspend {
		node.Health = Off
	} else if ready.Status == metav1.ConditionFalse {
		node.Health = Broken
		v.find(Finding{Cause: ready.Reason, Where: named(cron), Problem: ready.Message})
	}
	var jobs rayv1.RayJobList
	if v.list(ctx, "jobs", &jobs, client.MatchingLabels{rayv1.LabelCronJob: cron.Name}); len(jobs.Items) > 0 {
		latest := slices.MaxFunc(jobs.Items, func(a, b rayv1.RayJob) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		node.Children = append(node.Children, v.job(ctx, &latest))
	}
	return node
}
