package plugin

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// submitStored makes a RayJob or a RayCronJob that needs no client. It fails with cannotStore before it makes one.
func (s *submission) submitStored(ctx context.Context) error {
	if err := s.checkStorable(); err != nil {
		return err
	}
	job, err := s.storedJob()
	if err != nil {
		return err
	}
	if s.schedule.cron != "" {
		return s.submitScheduled(ctx, job)
	}

	if job.Spec.JobID == "" && s.file == "" {
		job.Spec.JobID = newRayJobID(job)
	}
	if err := s.validate(job); err != nil {
		return err
	}
	if s.dryRun {
		return s.printUnstored(job)
	}

	if err := s.checkCanCreate(ctx, job, jobNeeds(job)); err != nil {
		return err
	}
	if err := s.checkIDIsFree(ctx, job); err != nil {
		return err
	}
	if err := s.store(ctx, job, job.Spec.EnvSecret); err != nil {
		return err
	}
	if err := s.createJob(ctx, job); err != nil {
		return err
	}
	return s.followStored(ctx)
}

// storedJob is the job with all of its payload in it, or named in it.
func (s *submission) storedJob() (*rayv1.RayJob, error) {
	job := s.job.DeepCopy()
	spec := &job.Spec
	spec.Metadata = s.payload.metadata

	if !s.keepsRuntimeEnv() {
		text, err := yaml.Marshal(s.payload.env)
		if err != nil {
			return nil, err
		}
		spec.RuntimeEnvYAML = string(text)
	}
	if len(s.payload.variables) > 0 {
		if spec.EnvSecret != "" {
			return nil, fmt.Errorf("%s has a spec.envSecret, and a job can have only one: remove it, or give no variables", s.file)
		}
		spec.EnvSecret = codestore.NewEnvName()
	}
	return job, s.letOperatorSubmit(job)
}

// keepsRuntimeEnv reports whether the RayJob's own text, which may be none, says all of the runtime environment.
func (s *submission) keepsRuntimeEnv() bool {
	own, _ := rayspec.RuntimeEnv(&s.job.Spec)
	bothEmpty := len(own) == 0 && len(s.payload.env) == 0
	return bothEmpty || reflect.DeepEqual(own, s.payload.env)
}

// letOperatorSubmit keeps a file's mode, unless its submitter could not be given what is stored.
func (s *submission) letOperatorSubmit(job *rayv1.RayJob) error {
	if !s.payload.needsStoring() || !hasSubmitter(job) {
		return nil
	}
	if rayspec.HasOwnSubmitter(&job.Spec) {
		return fmt.Errorf("%s has a submitter's command of its own, which cannot be given local code or variables: "+
			"remove that command, or use `kubectl apply`", s.file)
	}

	mode := rayspec.SubmissionMode(&job.Spec)
	if mode == rayv1.K8sJobMode && len(s.payload.variables) == 0 {
		return nil
	}
	s.say("The job is in HTTPMode and not in %s, since only the operator can give Ray what is stored for it", mode)
	job.Spec.SubmissionMode = rayv1.HTTPMode
	job.Spec.SubmitterPodTemplate = nil
	job.Spec.SubmitterConfig = nil
	return nil
}

func (s *submission) printUnstored(object client.Object) error {
	s.sayNotStored(s.payload.code)
	if len(s.payload.variables) > 0 {
		s.say("The Secret that envSecret names was not stored, since this is a dry run")
	}
	return s.printManifest(object)
}

// checkIDIsFree keeps a job from taking the outcome of an earlier one on its cluster. It does without an answer.
func (s *submission) checkIDIsFree(ctx context.Context, job *rayv1.RayJob) error {
	chosenID := s.job.Spec.JobID
	if chosenID == "" || !rayspec.SharesCluster(&job.Spec) {
		return nil
	}

	defer s.link.hangUp()
	cluster := client.ObjectKey{Namespace: job.Namespace, Name: job.Spec.ClusterSelector[rayv1.LabelCluster]}
	if s.link.dial(ctx, cluster) == nil {
		if earlier, err := s.link.session.Job(ctx, chosenID); err == nil && earlier != nil {
			return fmt.Errorf("the cluster %s already has a job with the id %s: choose another --submission-id", cluster.Name, chosenID)
		}
	}
	return nil
}

// store stores what an object is about to name.
func (s *submission) store(ctx context.Context, object client.Object, envSecret string) error {
	if err := s.checkKubernetesStores(ctx, object); err != nil {
		return err
	}

	namespace := object.GetNamespace()
	err := s.storeCode(ctx, namespace, s.payload.code)
	if err == nil && len(s.payload.variables) > 0 {
		err = s.storeIn(namespace).PutEnv(ctx, envSecret, s.payload.variables)
	}
	// A quota or a policy can refuse what RBAC allows.
	if apierrors.IsForbidden(err) {
		return &cannotStore{why: fmt.Sprintf("a Secret was refused (%v)", err), cure: "ask an administrator to allow it"}
	}
	return err
}

func (s *submission) followStored(ctx context.Context) error {
	var err error
	if s.noWait {
		err = s.detach(ctx)
	} else {
		f := &follower{app: s.app, job: s.job, link: s.link, startTimeout: s.timeout}
		err = f.follow(ctx)
	}

	if errors.Is(err, errNeverRan) {
		s.deleteUnsentJob(ctx)
	}
	return err
}

// detach returns at once, unless --timeout asks it to see the cluster come first.
func (s *submission) detach(ctx context.Context) error {
	if s.timeout > 0 {
		err := s.awaitCluster(ctx)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s %w: %w", targetOf(s.job), errNeverRan, err)
		}
	}
	s.saySubmitted(s.job)
	return ctx.Err()
}

func (a *app) saySubmitted(job *rayv1.RayJob) {
	if id := job.Spec.JobID; id != "" {
		a.print("%s submitted as %s", targetOf(job), id)
	} else {
		a.print("%s submitted", targetOf(job))
	}
	a.sayHowToComeBack(job)
}
