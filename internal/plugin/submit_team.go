package plugin

import (
	"context"
	"errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// fillIn gives a job its new cluster, its queue and its time limits, from the flags and then the team's defaults.
func (s *submission) fillIn(ctx context.Context, job *rayv1.RayJob) error {
	if err := s.checkQueue(job); err != nil {
		return err
	}
	readTeam := s.readTeam
	if s.dryRun {
		readTeam = s.readTeamIfReachable
	}
	defaults, err := readTeam(ctx, job.Namespace, s.team)
	if err != nil {
		return err
	}

	spec := &job.Spec
	if s.file == "" && rayspec.MakesCluster(spec) {
		spec.RayClusterSpec, err = s.specOf(&s.shape, defaults)
		if err != nil {
			return err
		}
	}
	s.team.labelWithQueue(&job.ObjectMeta)
	s.setTimeLimits(spec)

	teamQueue := defaults.Queue
	s.clearOverridden(defaults)
	defaults.fillIn(job)
	if s.team.queue != "" && spec.DeletionStrategy == nil {
		spec.ShutdownAfterJobFinishes = true // Kueue requires it
	}

	s.sayWhatWasUsed(defaults.used)
	if spec.RayClusterSpec != nil && rayspec.MakesCluster(spec) {
		fillInMaxReplicas(spec.RayClusterSpec)
		s.warnIfNotQueued(teamQueue, job, job.Labels)
	}
	return nil
}

func (s *submission) keepsCluster() bool {
	fileDecides := !s.flags.Changed(ttlFlag)
	keptByFile := s.fileKeepsCluster && fileDecides
	return s.keepCluster || keptByFile
}

func (s *submission) checkQueue(job *rayv1.RayJob) error {
	switch {
	case s.team.queue == "":
		return nil
	case rayspec.SharesCluster(&job.Spec):
		return errors.New("--queue is for a job with a cluster of its own: leave it out for an existing cluster")
	case s.keepsCluster():
		return errors.New("--queue is for a job whose cluster is shut down: give --" + ttlFlag + " in place of keeping it")
	}
	return nil
}

func (s *submission) setTimeLimits(spec *rayv1.RayJobSpec) {
	if s.flags.Changed(ttlFlag) || s.keepCluster {
		spec.ShutdownAfterJobFinishes = !s.keepCluster
		spec.TTLSecondsAfterFinished = s.ttl
	}
	switch {
	case s.deadline != 0:
		spec.ActiveDeadlineSeconds = new(s.deadline)
	case s.flags.Changed(deadlineFlag):
		spec.ActiveDeadlineSeconds = nil
	}
}

func (s *submission) clearOverridden(defaults *team) {
	s.env.override(defaults)
	if s.flags.Changed(deadlineFlag) {
		defaults.ActiveDeadlineSeconds = 0
	}
	// The team's queue would have the cluster shut down too.
	if s.keepsCluster() {
		defaults.TTLSecondsAfterFinished = nil
		defaults.Queue = ""
	}
}
