package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// note is a line of a run's story. A seed does not fix Go's scheduler, so a failure has to explain itself.
type note struct {
	at   time.Time
	text string
}

func (r *run) note(format string, args ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.notes = append(r.notes, note{at: time.Now(), text: fmt.Sprintf(format, args...)})
}

// story joins the notes with the changes to the store. The run must be over.
func (r *run) story() string {
	lines := slices.Clone(r.notes)
	for _, c := range r.store.shelf(anyKind).log {
		if text := describeChange(c); text != "" {
			lines = append(lines, note{at: c.at, text: fmt.Sprintf("  %s %s %s", c.after.GetKind(), c.after.GetName(), text)})
		}
	}
	slices.SortStableFunc(lines, func(a, b note) int { return a.at.Compare(b.at) })

	var story strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&story, line.at.UTC().Format("15:04:05.0"), line.text)
	}
	return story.String()
}

// describeChange is empty for a change that tells nothing new.
func describeChange(c change) string {
	now := describe(c.after)
	switch {
	case c.gone:
		return "is gone"
	case c.before == nil:
		return "is created " + now
	case now == describe(c.before):
		return ""
	}
	return now
}

func describe(o *object) string {
	if o.GetDeletionTimestamp() != nil {
		return "(terminating) " + describeState(o)
	}
	return describeState(o)
}

func describeState(o *object) string {
	switch o.GetKind() {
	case "Pod":
		pod := typed[corev1.Pod](o)
		return fmt.Sprint(pod.Spec.NodeName, " ", pod.Status.Phase, " ready=", podstate.Ready(pod), " serve=", pod.Labels[rayv1.LabelServe])
	case "Service":
		return "selects " + typed[corev1.Service](o).Spec.Selector[rayv1.LabelCluster]
	case "ConfigMap":
		return fmt.Sprintf("%q", typed[corev1.ConfigMap](o).Data)
	case rayv1.KindRayCluster:
		const format = "generation %d of %q %s"
		return fmt.Sprintf(format, o.GetGeneration(), o.labels()[rayv1.LabelOriginName], typed[rayv1.RayCluster](o).Status.Reason)
	case poolv1.KindRayClusterPool:
		status := &typed[poolv1.RayClusterPool](o).Status
		const format = "generation %d ready=%d starting=%d taken=%d waiting=%d"
		return fmt.Sprintf(format, o.GetGeneration(), status.Ready, status.Starting, status.Taken, status.WaitingJobs)
	case rayv1.KindRayJob:
		status := &typed[rayv1.RayJob](o).Status
		const format = "%s %s %s cluster=%s choice=%s saving=%t %q"
		return fmt.Sprintf(format, status.JobDeploymentStatus, status.JobStatus, status.Reason, status.RayClusterName,
			ptr.Deref(status.Pool, rayv1.JobPoolStatus{}).Choice, status.SavingResult, status.Message)
	case rayv1.KindRayService:
		status := &typed[rayv1.RayService](o).Status
		const format = "generation %d active=%s pending=%s %s %q"
		return fmt.Sprintf(format, o.GetGeneration(), status.ActiveServiceStatus.RayClusterName,
			status.PendingServiceStatus.RayClusterName, status.Reason, status.Message)
	}
	return ""
}
