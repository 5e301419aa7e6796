package plugin

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// checkCanCreate fails if the user lacks a right, or if something that the flags name does not exist.
func (s *submission) checkCanCreate(ctx context.Context, object client.Object, needs []need) error {
	if err := s.connect(); err != nil {
		return err
	}
	if err := s.require(ctx, object.GetNamespace(), append(needs, s.environmentNeeds()...)...); err != nil {
		return err
	}

	// A job would wait for ever for a cluster whose name is misspelt.
	if s.cluster != "" {
		cluster, err := s.clusterOf(ctx, s.cluster)
		if err != nil {
			return err
		}
		if err := checkNotOfPool(cluster); err != nil {
			return err
		}
	}
	if rayspec.UsesPool(&s.job.Spec) {
		return s.checkPool(ctx)
	}
	return s.checkJobEnvironment(ctx)
}

func (s *submission) createJob(ctx context.Context, job *rayv1.RayJob) error {
	if err := s.storeJobEnvironment(ctx); err != nil {
		return err
	}
	if !s.noWait {
		if err := s.prepareForOutput(ctx, job); err != nil {
			return err
		}
		s.holdNewJobForLog(ctx, job)
	}
	if err := s.create(ctx, job); err != nil {
		return err
	}
	s.job = job
	s.say("%s created", targetOf(job))
	return nil
}

// deleteUnsentJob frees the cluster of a job that has been given up.
func (s *submission) deleteUnsentJob(ctx context.Context) {
	if s.job.Status.EndTime != nil {
		return
	}
	if err := s.client.Delete(context.WithoutCancel(ctx), s.job); err == nil {
		s.say("%s deleted, since the job was not submitted", targetOf(s.job))
	}
}

// awaitCluster waits until the job's cluster can take it, or never will.
func (s *submission) awaitCluster(ctx context.Context) error {
	return s.await(ctx, s.job, s.timeout, func() progress {
		return progress{done: attemptIsRunning(s.job) || cannotRun(s.job), why: causeOf(s.job)}
	})
}

// warnIfClusterStays is for a job about whose cluster neither the user nor the team has decided.
func (s *submission) warnIfClusterStays(job *rayv1.RayJob) {
	queued := job.Labels[rayspec.KueueQueueLabel] != ""
	if staysForEver(&job.Spec) && !s.keepsCluster() && !queued && s.schedule.cron == "" {
		s.say("Warning: the job's cluster will stay until you delete the job. Give --%s 0 to have it deleted "+
			"when the job ends, or --%s if you want it to stay", ttlFlag, keepFlag)
	}
}

func newRayJobID(job *rayv1.RayJob) string { return job.Name + "-" + randomSuffix() }
