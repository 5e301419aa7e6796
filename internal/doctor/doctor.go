// Package doctor finds out why a Ray object does not work. It reads with its caller's own rights, and leaves out
// whatever those do not allow.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/finalizer"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Doctor examines objects.
type Doctor struct {
	Client client.Reader
	// Log reads the last lines of a container's log, or of its previous run's.
	Log func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error)
	// Reach gives a client of a cluster's dashboard, which works until the context ends. Without it, Ray is not asked.
	Reach func(ctx context.Context, cluster *rayv1.RayCluster) (ray.Client, error)
	// KernelKills, if it is set, counts the processes that the kernel has killed for memory in a pod's Ray container.
	KernelKills func(ctx context.Context, pod *corev1.Pod) (int, error)
	// Answers, if it is set, keeps what heads have said for a while.
	Answers *Answers
	// Timeout is how long a head has to answer. Zero means DefaultTimeout.
	Timeout time.Duration
}

// Examine takes any of Heliostat's kinds.
func (d Doctor) Examine(ctx context.Context, object client.Object) Report {
	v := &visit{
		Doctor:    d,
		Report:    Report{Findings: []Finding{}},
		namespace: object.GetNamespace(),
		object:    object,
		pods:      map[string]podFinder{},
	}

	switch object := object.(type) {
	case *rayv1.RayCluster:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.examineCluster(ctx, object)
		v.addDemands(v.Tree, object.Status.Demands)
		v.checkPastFailures(ctx, object)
		v.checkDeletion(object, object.Status.Conditions)
	case *rayv1.RayJob:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.examineJob(ctx, object)
		v.checkDeletion(object, object.Status.Conditions)
	case *rayv1.RayService:
		v.checkOperator(ctx, object, object.Status.Conditions, object.Spec.ManagedBy)
		v.Tree = v.examineService(ctx, object)
		v.checkDeletion(object, object.Status.Conditions)
	case *rayv1.RayCronJob:
		v.checkOperator(ctx, object, object.Status.Conditions, nil)
		v.Tree = v.examineCronJob(ctx, object)
	case *poolv1.RayClusterPool:
		v.checkOperator(ctx, object, object.Status.Conditions, nil)
		v.Tree = v.examinePool(ctx, object)
	}

	// A full pool is worth telling of, but its jobs only wait their turn.
	isFault := func(finding Finding) bool { return finding.Cause != reasons.PoolFull }
	if slices.ContainsFunc(v.Findings, isFault) && v.Tree.Health != Healthy {
		v.Tree.Health = Broken
	}
	return v.Report
}

// checkDeletion finds a finalizer that admission keeps the operator from removing.
func (v *visit) checkDeletion(object client.Object, conditions []metav1.Condition) {
	if why := finalizer.WhyStuck(conditions); why != nil {
		v.addReason(kindAndName(object), why.Reason, why.Message)
	}
}

// visit is one examination, with its report so far.
type visit struct {
	Doctor
	Report
	namespace string
	// object is what the user has asked about, and job the one that is being examined, if any.
	object client.Object
	job    *rayv1.RayJob
	// pods has those of each cluster that has been examined, by its name.
	pods map[string]podFinder
}

// add records a finding with its cure, unless there is one like it: the pods of a group tend to fail alike.
func (v *visit) add(finding Finding) {
	alike := func(other Finding) bool { return other.Cause == finding.Cause && other.Where == finding.Where }
	if !slices.ContainsFunc(v.Findings, alike) {
		v.record(finding)
	}
}

// record gives a finding the cure for its cause, unless it has one.
func (v *visit) record(finding Finding) {
	finding.Problem = plain(finding.Problem)
	finding.Cure = wording(v.object, v.job).Replace(cmp.Or(finding.Cure, cureFor(finding)))
	v.Findings = append(v.Findings, finding)
}

// addReason records a finding from a reason and a message in some status.
func (v *visit) addReason(where, reason, message string) {
	v.add(Finding{Cause: causeOf(reason), Where: where, Problem: message})
}

func (v *visit) hasFound(cause string) bool {
	return slices.ContainsFunc(v.Findings, func(finding Finding) bool { return finding.Cause == cause })
}

// foundSince reports whether findings were added after there were count of them.
func (v *visit) foundSince(count int) bool { return len(v.Findings) > count }

func (v *visit) markUnchecked(what string) {
	if !slices.Contains(v.Unchecked, what) {
		v.Unchecked = append(v.Unchecked, what)
	}
}

func (v *visit) get(ctx context.Context, name string, object client.Object) error {
	return v.Client.Get(ctx, client.ObjectKey{Namespace: v.namespace, Name: name}, object)
}

// list leaves the list empty, and says so in the report, if the caller may not read it.
func (v *visit) list(ctx context.Context, what string, list client.ObjectList, options ...client.ListOption) {
	options = append(options, client.InNamespace(v.namespace))
	if err := v.Client.List(ctx, list, options...); err != nil {
		v.markUnchecked(what)
	}
}

func kindAndName(object client.Object) string { return apply.KindOf(object) + " " + object.GetName() }

// condition is empty if there is none of that type.
func condition(conditions []metav1.Condition, kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, kind), metav1.Condition{})
}

func isBroken(reason string) bool { return reasons.ClassOf(reason) == reasons.ClassBroken }
