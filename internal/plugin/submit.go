package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	ttlFlag      = "ttl-seconds-after-finished"
	deadlineFlag = "active-deadline-seconds"
	keepFlag     = "keep-cluster"
	sendTries    = 5
)

// submitOptions are the flags of `job submit`.
type submitOptions struct {
	// These describe the RayJob.
	file        string
	name        string
	cluster     string
	shape       clusterShape
	id          string
	cpus        float64
	gpus        float64
	resources   string
	ttl         int32
	deadline    int32
	keepCluster bool
	team        teamOptions

	// These go to Ray alone.
	workingDir     string
	runtimeEnvFile string
	runtimeEnvJSON string
	metadataJSON   string
	memory         int64

	// These say how to reach the dashboard.
	address string
	headers string
	verify  string

	timeout time.Duration
	noWait  bool
	dryRun  bool
	verbose bool
}

// submission is one `job submit`. The RayJob that it makes holds the cluster and records the outcome; the job itself
// is sent from here, because only this machine has the files.
type submission struct {
	*app
	submitOptions
	flags      *pflag.FlagSet
	shapeFlags *pflag.FlagSet

	// fileKeepsCluster is set if --filename says that the cluster is not to be shut down.
	fileKeepsCluster bool

	job     *rayv1.RayJob
	request *jobRequest
	session ray.Session
	// closeTunnel is nil until the session has gone through a tunnel.
	closeTunnel func()
}

func (a *app) submitCommand() *cobra.Command {
	s := &submission{app: a, shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:   "submit [flags] -- ENTRYPOINT",
		Short: "Run a command on Ray, with local files, and show its output",
		Long: "Run a command on a new or an existing cluster, show its output, and exit with its exit code.\n" +
			"The working directory is uploaded without what .gitignore and .rayignore list. Ray takes up to 100 MiB, zipped.",
		Example: "  kubectl ray job submit --working-dir . --ttl-seconds-after-finished 0 -- python train.py\n" +
			"  kubectl ray job submit -c dev --working-dir . -- python train.py",
		RunE: func(command *cobra.Command, args []string) error { return s.run(command.Context(), args) },
	}

	s.flags = command.Flags()
	s.shape.bind(s.shapeFlags)
	s.flags.AddFlagSet(s.shapeFlags)
	s.bind(s.flags)
	a.clusterFlag(command, &s.cluster, "Run on this existing cluster.")

	command.MarkFlagsMutuallyExclusive("runtime-env", "runtime-env-json")
	command.MarkFlagsMutuallyExclusive("filename", "ray-cluster")
	command.MarkFlagsMutuallyExclusive("ray-cluster", ttlFlag)
	command.MarkFlagsMutuallyExclusive(keepFlag, ttlFlag)
	return command
}

func (o *submitOptions) bind(flags *pflag.FlagSet) {
	flags.StringVarP(&o.file, "filename", "f", "", "A file with the RayJob to create, which must be in InteractiveMode.")
	flags.StringVar(&o.name, "name", "", "The RayJob's name. The default is made from the entrypoint.")
	flags.StringVar(&o.id, "submission-id", "", "The job's id in Ray.")
	flags.Float64Var(&o.cpus, "entrypoint-num-cpus", 0, "CPUs to reserve for the entrypoint.")
	flags.Float64Var(&o.gpus, "entrypoint-num-gpus", 0, "GPUs to reserve for the entrypoint.")
	flags.StringVar(&o.resources, "entrypoint-resources", "", "Other resources to reserve for the entrypoint, as a JSON object.")
	flags.Int32Var(&o.ttl, ttlFlag, 0,
		"Delete the cluster this long after the job ends. The default is the team's, or else the cluster stays.")
	flags.BoolVar(&o.keepCluster, keepFlag, false, "Keep the cluster after the job ends, whatever the team's default.")
	flags.Int32Var(&o.deadline, deadlineFlag, 0, "Fail the job after this long, or with 0 never. The default is the team's.")
	o.team.bind(flags)
	o.team.bindQueue(flags)

	flags.StringVar(&o.workingDir, "working-dir", "", "A directory, .zip or .tar.gz file to upload, or a remote URI.")
	flags.StringVar(&o.runtimeEnvFile, "runtime-env", "", "A YAML file with the runtime environment.")
	flags.StringVar(&o.runtimeEnvJSON, "runtime-env-json", "", "The runtime environment, as JSON.")
	flags.StringVar(&o.metadataJSON, "metadata-json", "", "Metadata for the job, as a JSON object.")
	flags.Int64Var(&o.memory, "entrypoint-memory", 0, "Bytes of memory to reserve for the entrypoint.")

	flags.StringVar(&o.address, "address", "", "The dashboard's URL. The default is a tunnel through Kubernetes.")
	flags.StringVar(&o.headers, "headers", "", "Headers for the dashboard, as a JSON object.")
	flags.StringVar(&o.verify, "verify", "true",
		"Whether to verify the certificate at --address, or a file or directory of CAs to verify it with.")

	flags.DurationVar(&o.timeout, "timeout", 0, "How long to wait for the cluster. The default is no limit.")
	flags.BoolVar(&o.noWait, "no-wait", false, "Return once Ray has the job.")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Print the RayJob, and create nothing.")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "Print more about each step.")

	const noEffect = "This flag has no effect. It is accepted so that scripts for KubeRay's plugin run."
	flags.String("log-style", "auto", noEffect)
	flags.String("log-color", "auto", noEffect)
}

func (s *submission) run(ctx context.Context, args []string) error {
	job, err := s.buildJob(ctx, args)
	if err != nil {
		return err
	}
	if s.dryRun {
		return s.printManifest(job)
	}
	s.job = job

	// Whatever can fail on this machine comes first, so that a mistake costs no cluster.
	if err := s.prepare(); err != nil {
		return err
	}
	if err := s.createJob(ctx); err != nil {
		return err
	}

	defer s.hangUp()
	if err := s.send(ctx); err != nil {
		s.deleteUnsentJob(ctx)
		return err
	}
	if s.noWait {
		s.print("%s submitted as %s", targetOf(s.job), s.job.Spec.JobID)
		return nil
	}
	return s.follow(ctx)
}

func (s *submission) prepare() error {
	var requestErr, sessionErr error
	s.request, requestErr = s.buildRequest()
	s.session, sessionErr = s.newSession()
	return errors.Join(requestErr, sessionErr)
}

func (s *submission) createJob(ctx context.Context) error {
	if err := s.connect(); err != nil {
		return err
	}
	if err := s.require(ctx, s.job.Namespace, s.needs(ctx)...); err != nil {
		return err
	}
	// A job would wait for ever for a cluster whose name is misspelt.
	if s.cluster != "" {
		if _, err := s.clusterOf(ctx, s.cluster); err != nil {
			return err
		}
	}

	if err := s.create(ctx, s.job); err != nil {
		return err
	}
	s.say("%s created", targetOf(s.job))
	return nil
}

// deleteUnsentJob frees the job's cluster, since nothing else would ever submit the job.
func (s *submission) deleteUnsentJob(ctx context.Context) {
	if s.job.Status.EndTime != nil {
		return
	}
	if err := s.client.Delete(context.WithoutCancel(ctx), s.job); err == nil {
		s.say("%s deleted, since the job was not submitted", targetOf(s.job))
	}
}

// send waits for the cluster, and gives it the files and the job.
func (s *submission) send(ctx context.Context) error {
	if err := s.await(ctx, s.job, s.timeout, func() progress { return progressToSubmit(s.job) }); err != nil {
		return err
	}
	if cannotRun(s.job) {
		why := cmp.Or(s.job.Status.Message, "Ray already has a job with its id")
		return fmt.Errorf("%s ended before it was submitted: %s", targetOf(s.job), why)
	}

	body, err := json.Marshal(s.request.fields)
	if err != nil {
		return err
	}
	for _, packed := range s.request.packages {
		s.say("Uploading %s, %.1f MiB", plural.Count(packed.Files, "file"), float64(len(packed.Data))/(1<<20))
	}

	for try := 1; ; try++ {
		err := s.sendOnce(ctx, string(body))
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

func (s *submission) sendOnce(ctx context.Context, body string) error {
	if err := s.dial(ctx); err != nil {
		return err
	}
	for _, packed := range s.request.packages {
		if err := s.session.Upload(ctx, packed.ref.Name, packed.Data); err != nil {
			return err
		}
	}
	return s.session.Submit(ctx, body)
}

// progressToSubmit is done once the job's cluster can take it, or never will.
func progressToSubmit(job *rayv1.RayJob) progress {
	stage := job.Status.JobDeploymentStatus
	why := conditionOf(job.Status.Conditions, rayv1.ConditionComplete)
	if stage == rayv1.JobSuspended {
		why.Message = "the job is suspended, as it is while it waits in a queue"
	}

	clusterReady := stage == rayv1.JobRunning || stage == rayv1.JobWaiting
	return progress{done: clusterReady || cannotRun(job), why: why}
}

func cannotRun(job *rayv1.RayJob) bool {
	return job.Status.EndTime != nil || job.Status.JobDeploymentStatus == rayv1.JobValidationFailed
}
