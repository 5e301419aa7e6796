package plugin

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

const (
	ttlFlag         = "ttl-seconds-after-finished"
	deadlineFlag    = "active-deadline-seconds"
	keepFlag        = "keep-cluster"
	retriesFlag     = "retries"
	disruptionsFlag = "disruption-retries"
)

// submitOptions are the flags of `job submit`.
type submitOptions struct {
	// These describe the RayJob.
	file        string
	name        string
	cluster     string
	pool        string
	shape       clusterShape
	id          string
	cpus        float64
	gpus        float64
	resources   string
	ttl         int32
	deadline    int32
	keepCluster bool
	retries     int32
	disruptions int32
	team        teamOptions
	schedule    scheduleOptions
	env         environment

	// These make the payload.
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

// submission is one `job submit`. It stores the code, and the operator submits the job. Where that cannot be, it
// sends the job from this machine, by the tunnel.
type submission struct {
	*app
	submitOptions
	flags      *pflag.FlagSet
	shapeFlags *pflag.FlagSet

	// fileKeepsCluster is set if --filename says that the cluster is not to be shut down.
	fileKeepsCluster bool

	// job lacks the payload until it has been created.
	job     *rayv1.RayJob
	payload *payload
	link    *dashboardLink
}

func (a *app) submitCommand() *cobra.Command {
	s := &submission{app: a, shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:   "submit [flags] -- ENTRYPOINT",
		Short: "Run a command on Ray, with local files, and show its log",
		Long: "Run a command on a new cluster, an existing one or a pool's, show its log, and exit with its exit code.\n" +
			"The working directory is stored in the namespace, without what .gitignore and .rayignore list, so the job\n" +
			"needs no terminal. Above 8 MiB, zipped, and up to 100 MiB, it is sent from this machine instead.",
		Example: "  kubectl ray job submit --working-dir . --ttl-seconds-after-finished 0 -- python train.py\n" +
			"  kubectl ray job submit -c dev --working-dir . -- python train.py\n" +
			"  kubectl ray job submit --pool small --working-dir . -- python train.py\n" +
			"  kubectl ray job submit --name nightly --schedule '0 3 * * *' --working-dir . -- python train.py",
		RunE: func(command *cobra.Command, args []string) error { return s.run(command.Context(), args) },
	}

	s.flags = command.Flags()
	s.shape.bind(s.shapeFlags)
	s.flags.AddFlagSet(s.shapeFlags)
	s.bind(s.flags)
	a.output.bind(s.flags)
	a.clusterFlag(command, &s.cluster, "Run on this existing cluster.")
	s.flags.StringVar(&s.pool, poolFlag, "", "Take a ready cluster from this pool, for this job alone.")
	_ = command.RegisterFlagCompletionFunc(poolFlag, a.completeNames(poolv1.KindRayClusterPool))

	command.MarkFlagsMutuallyExclusive("runtime-env", "runtime-env-json")
	command.MarkFlagsMutuallyExclusive("filename", "ray-cluster")
	command.MarkFlagsMutuallyExclusive("ray-cluster", ttlFlag)
	command.MarkFlagsMutuallyExclusive(keepFlag, ttlFlag)
	return command
}

func (o *submitOptions) bind(flags *pflag.FlagSet) {
	flags.StringVarP(&o.file, "filename", "f", "", "A file with the RayJob to create.")
	flags.StringVar(&o.name, "name", "", "The RayJob's name. The default is made from the entrypoint.")
	flags.StringVar(&o.id, "submission-id", "", "The job's id in Ray.")
	flags.Float64Var(&o.cpus, "entrypoint-num-cpus", 0, "CPUs to reserve for the entrypoint.")
	flags.Float64Var(&o.gpus, "entrypoint-num-gpus", 0, "GPUs to reserve for the entrypoint.")
	flags.StringVar(&o.resources, "entrypoint-resources", "", "Other resources to reserve for the entrypoint, as a JSON object.")
	flags.Int32Var(&o.ttl, ttlFlag, 0,
		"Delete the cluster this long after the job ends. The default is the team's, or else the cluster stays. "+
			"With --pool it is 0.")
	flags.BoolVar(&o.keepCluster, keepFlag, false, "Keep the cluster after the job ends, whatever the team's default.")
	flags.Int32Var(&o.deadline, deadlineFlag, 0, "Fail the job after this long, or with 0 never. The default is the team's.")
	flags.Int32Var(&o.retries, retriesFlag, 0, "Further attempts after a failure, each on a new cluster.")
	flags.Int32Var(&o.disruptions, disruptionsFlag, 0,
		"Further attempts after an eviction, a preemption or a lost node. They then use up none of --retries.")
	o.schedule.bind(flags)
	o.env.bind(flags)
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

	flags.DurationVar(&o.timeout, "timeout", 0, "Delete the job if its cluster takes longer. The default is no limit.")
	flags.BoolVar(&o.noWait, "no-wait", false, "Return as soon as the job needs this machine no more.")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Print the RayJob, and neither create nor store anything.")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "Print more about each step.")

	const noEffect = "This flag has no effect. It is accepted so that scripts for KubeRay's plugin run."
	flags.String("log-style", "auto", noEffect)
	flags.String("log-color", "auto", noEffect)
}

func (s *submission) run(ctx context.Context, args []string) error {
	if err := s.readEnvironment(&s.env); err != nil {
		return err
	}
	job, err := s.buildJob(ctx, args)
	if err != nil {
		return err
	}
	s.job = job

	// Whatever can fail on this machine comes first, so that a mistake costs no cluster.
	if err := s.prepare(); err != nil {
		return err
	}
	if err := s.addEnvironment(); err != nil {
		return err
	}
	s.warnIfClusterStays(job)

	err = s.submitStored(ctx)
	if reason, ok := errors.AsType[*cannotStore](err); ok {
		return s.submitByTunnel(ctx, reason)
	}
	return err
}

func (s *submission) prepare() error {
	var payloadErr, linkErr error
	s.payload, payloadErr = s.readPayload()
	s.link, linkErr = s.newLink()
	return errors.Join(payloadErr, linkErr)
}
