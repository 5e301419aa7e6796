package demand

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// byGravity has the worst reason first.
var byGravity = []string{
	reasons.NoSuchResource,
	reasons.LargerThanAnyNode,
	reasons.NoSuchLabels,
	reasons.PlacementGroupTooLarge,
	reasons.GroupHasNoPods,
	reasons.WorkersCannotStart,
	reasons.ClusterFull,
	reasons.GroupAtMaximum,
	reasons.WaitingForWorkers,
	reasons.WaitingForResources,
}

// IsReason reports whether a reason is that of a demand.
func IsReason(reason string) bool { return slices.Contains(byGravity, reason) }

// NeedsAttention reports whether a demand's reason is more than an ordinary wait. A group at its maximum is not broken,
// since its work goes on, but the limit is a person's to raise.
func NeedsAttention(reason string) bool {
	return reason == reasons.GroupAtMaximum || reasons.ClassOf(reason) == reasons.ClassBroken
}

// Describe gives a demand's message and its cure as one text.
func Describe(d rayv1.DemandStatus) string {
	return strings.TrimSpace(strings.TrimSuffix(d.Message, ".") + ". " + d.Cure)
}

// Summarize is the cause for the condition DemandsUnmet, or nil if there is no demand.
func Summarize(demands []rayv1.DemandStatus) *cause.Cause {
	if len(demands) == 0 {
		return nil
	}
	why := cause.New(demands[0].Reason, Describe(demands[0]))
	if others := len(demands) - 1; others > 0 {
		why.Message += " `kubectl describe` shows " + plural.Count(others, "more demand") + "."
	}
	return why
}

// OfJob picks a running job's demands from its copy of its cluster's status. On a shared cluster those are only the
// ones that Ray counts to the job.
func OfJob(spec *rayv1.RayJobSpec, status *rayv1.RayJobStatus) []rayv1.DemandStatus {
	if status.JobDeploymentStatus != rayv1.JobRunning {
		return nil
	}
	all := status.RayClusterStatus.Demands
	if !rayspec.SharesCluster(spec) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(d rayv1.DemandStatus) bool {
		return d.JobID == "" || d.JobID != status.JobID
	})
}

// OfService gathers the demands of a service's clusters, the worst first.
func OfService(status *rayv1.RayServiceStatus) []rayv1.DemandStatus {
	all := slices.Concat(status.PendingServiceStatus.RayClusterStatus.Demands, status.ActiveServiceStatus.RayClusterStatus.Demands)
	slices.SortFunc(all, worstFirst)
	return slices.Compact(all)
}

// identity stays the same while only the count or the wording of a demand changes. A job's waits for one reason are
// all the same, since a busy job's requests come and go.
func identity(d rayv1.DemandStatus) string {
	if reasons.ClassOf(d.Reason) == reasons.ClassWaiting {
		return d.Reason + " " + d.JobID
	}
	return d.Reason + " " + d.JobID + " " + d.Wants
}

// IsUrgent reports whether a change of demands is worth a write at once: the first has come, the last has gone, or
// those that need attention are others.
func IsUrgent(before, after []rayv1.DemandStatus) bool {
	if len(before) == 0 || len(after) == 0 {
		return true
	}
	return !needingAttention(before).Equal(needingAttention(after))
}

func needingAttention(demands []rayv1.DemandStatus) sets.Set[string] {
	identities := sets.New[string]()
	for _, d := range demands {
		if NeedsAttention(d.Reason) {
			identities.Insert(identity(d))
		}
	}
	return identities
}

// Begun is the worst demand that is worth an event because it is new, or nil. An ordinary wait is worth one only if
// nothing waited before.
func Begun(before, after []rayv1.DemandStatus) *cause.Cause {
	for _, d := range after {
		known := slices.ContainsFunc(before, func(old rayv1.DemandStatus) bool { return identity(old) == identity(d) })
		worthTelling := NeedsAttention(d.Reason) || len(before) == 0
		if !known && worthTelling {
			return cause.New(d.Reason, Describe(d))
		}
	}
	return nil
}
