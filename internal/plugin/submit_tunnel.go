package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
)

const sendTries = 5

// submitByTunnel makes a RayJob that holds the cluster and records the outcome, and sends the job from here.
func (s *submission) submitByTunnel(ctx context.Context, reason *cannotStore) error {
	if err := s.checkTunnelWillDo(reason); err != nil {
		return err
	}
	s.say("The job is sent from this machine once its cluster is ready, and cannot be retried or rerun, since %s", reason.why)

	job := s.job.DeepCopy()
	job.Spec.SubmissionMode = rayv1.InteractiveMode
	job.Spec.JobID = cmp.Or(job.Spec.JobID, newRayJobID(job))
	if err := s.validate(job); err != nil {
		return err
	}
	if s.dryRun {
		return s.printManifest(job)
	}

	if err := s.connect(); err != nil {
		return err
	}
	if err := s.checkCanCreate(ctx, job, s.tunnelNeeds(ctx, job)); err != nil {
		return err
	}
	if err := s.createJob(ctx, job); err != nil {
		return err
	}

	defer s.link.hangUp()
	if err := s.send(ctx); err != nil {
		s.deleteUnsentJob(ctx)
		return err
	}
	if s.noWait {
		s.saySubmitted(s.job)
		return nil
	}
	f := &follower{app: s.app, job: s.job, link: s.link, sentFromHere: true}
	return f.follow(ctx)
}

// send waits for the cluster, and gives it the files and the job.
func (s *submission) send(ctx context.Context) error {
	if err := s.awaitCluster(ctx); err != nil {
		return err
	}
	if cannotRun(s.job) {
		why := cmp.Or(s.job.Status.Message, "Ray already has a job with its id")
		return fmt.Errorf("%s ended before it was submitted: %s", targetOf(s.job), why)
	}

	body, err := s.request()
	if err != nil {
		return err
	}
	for _, packed := range s.payload.code {
		s.say("Uploading %s", packed)
	}

	for try := 1; ; try++ {
		err := s.sendOnce(ctx, body)
		if err == nil {
			return nil
		}
		permanent := ray.Rejected(err) || apierrors.IsForbidden(err)
		if permanent || try == sendTries || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Second)
	}
}

// request is what the operator would send, with the payload that the RayJob lacks.
func (s *submission) request() (string, error) {
	job := s.job.DeepCopy()
	job.Status.JobID = job.Spec.JobID
	job.Spec.Metadata = s.payload.metadata

	var fields map[string]any
	if err := json.Unmarshal([]byte(desired.JobBuilder{Job: job}.Request()), &fields); err != nil {
		return "", err
	}
	env, err := withOutputDir(s.payload.envWithVariables(), job)
	if err != nil {
		return "", err
	}
	fields["runtime_env"] = env
	if s.memory > 0 {
		fields["entrypoint_memory"] = s.memory
	}
	body, err := json.Marshal(fields)
	return string(body), err
}

func (s *submission) sendOnce(ctx context.Context, body string) error {
	if err := s.link.dial(ctx, clusterKeyOf(s.job)); err != nil {
		return err
	}
	for _, packed := range s.payload.code {
		if err := s.link.session.Upload(ctx, packed.ref.Name, packed.Data); err != nil {
			return err
		}
	}
	return s.link.session.Submit(ctx, body)
}
