package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// runningJobsTimeout is short, because a user waits at an open dialog.
	runningJobsTimeout = 5 * time.Second
	maxRunningJobs     = 500
	maxRunningJobText  = 256
)

type runningJob struct {
	// ID is the submission's, or the driver's if it connected by itself.
	ID         string `json:"id"`
	Entrypoint string `json:"entrypoint"`
}

type runningJobsAnswer struct {
	Items []runningJob `json:"items"`
	// Omitted counts those beyond maxRunningJobs.
	Omitted int `json:"omitted,omitempty"`
}

func (a *runningJobsAnswer) addIfRunning(job ray.JobRecord) {
	if ray.Ended(job.Status) {
		return
	}
	if len(a.Items) == maxRunningJobs {
		a.Omitted++
		return
	}
	a.Items = append(a.Items, runningJob{
		ID:         clip.Text(cmp.Or(job.Submission, job.ID), maxRunningJobText),
		Entrypoint: clip.Text(job.Entrypoint, maxRunningJobText),
	})
}

// runningJobs lists the jobs and drivers that Ray has not ended, whether or not a RayJob stands for them.
func (s *server) runningJobs(w http.ResponseWriter, request *http.Request, c *caller) error {
	ctx := request.Context()
	answer := &runningJobsAnswer{Items: []runningJob{}}

	cluster := &rayv1.RayCluster{}
	if err := c.Get(ctx, keyOf(request), cluster); client.IgnoreNotFound(err) != nil {
		return err
	}
	// Nothing runs on a cluster that is gone or has no head.
	if cluster.Status.Head.PodIP == "" {
		return reply(w, answer)
	}

	route, err := routeTo(cluster)
	if err != nil {
		return err
	}
	if route.isClosedTo(ctx, c) {
		return forbidden(lacking(route.right()))
	}
	head, err := s.headClient(ctx, c, route)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, runningJobsTimeout)
	defer cancel()
	ignoreVariable := func(string, string) {}
	if err := head.EachJob(ctx, "", ignoreVariable, answer.addIfRunning); err != nil {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("The head of %s does not list its jobs.", cluster.Name))
	}
	return reply(w, answer)
}
