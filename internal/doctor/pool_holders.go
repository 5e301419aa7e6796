package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/usage"
)

const (
	// holdersNamed bounds each list of jobs in a finding.
	holdersNamed = 5
	// keptAfterEnd introduces the finished jobs in a finding, which then has another cure.
	keptAfterEnd = "Finished jobs that keep their clusters: "
)

// holder is a job that has taken one of a pool's clusters.
type holder struct {
	cluster *rayv1.RayCluster
	job     string
	// hasEnded is false too if the job cannot be read.
	hasEnded bool
}

// holdersOf finds the jobs that have some of a pool's clusters.
func (v *visit) holdersOf(ctx context.Context, clusters []rayv1.RayCluster) []holder {
	var holders []holder
	for i := range clusters {
		if job := usage.Parent(&clusters[i], rayv1.KindRayJob); job != nil && clusters[i].DeletionTimestamp == nil {
			holders = append(holders, holder{cluster: &clusters[i], job: job.Name})
		}
	}
	if len(holders) == 0 {
		return nil
	}

	var jobs rayv1.RayJobList
	v.list(ctx, "jobs", &jobs)
	ended := map[string]bool{}
	for i := range jobs.Items {
		ended[jobs.Items[i].Name] = jobs.Items[i].Status.EndTime != nil
	}
	for i := range holders {
		holders[i].hasEnded = ended[holders[i].job]
	}
	return holders
}

// node leaves out the cluster's pods, which are the job's concern and not the pool's.
func (h holder) node() *Node {
	node := outlineOf(h.cluster)
	node.State += ", taken by RayJob " + h.job
	if h.hasEnded {
		node.State += ", which has ended"
	}
	return node
}

// describeHolders gives a line for the jobs that go on, and one for those that have ended.
func describeHolders(holders []holder) string {
	var active, ended []string
	for _, h := range holders {
		if h.hasEnded {
			ended = append(ended, h.job)
		} else {
			active = append(active, h.job)
		}
	}

	var lines []string
	if len(active) > 0 {
		lines = append(lines, "Jobs that have its clusters: "+firstFew(active)+".")
	}
	if len(ended) > 0 {
		lines = append(lines, keptAfterEnd+firstFew(ended)+".")
	}
	return strings.Join(lines, "\n")
}

func firstFew(names []string) string {
	slices.Sort(names)
	if len(names) <= holdersNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:holdersNamed], ", "), len(names)-holdersNamed)
}
