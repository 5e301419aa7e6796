package plugin

import (
	"context"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// createDetached creates a job that needs no client, and says how to follow it.
func (a *app) createDetached(ctx context.Context, job *rayv1.RayJob) error {
	if err := a.create(ctx, job); err != nil {
		return err
	}
	a.say("%s created", targetOf(job))
	a.saySubmitted(job)
	return nil
}

// createAndFollow creates a job that needs no client, prints its log, and returns its exit code as an error.
func (a *app) createAndFollow(ctx context.Context, job *rayv1.RayJob) error {
	a.holdNewJobForLog(ctx, job)
	if err := a.create(ctx, job); err != nil {
		return err
	}
	a.say("%s created", targetOf(job))
	f := &follower{app: a, job: job, link: a.linkByTunnel()}
	return f.follow(ctx)
}
