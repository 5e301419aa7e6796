package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

const idleFlag = "idle-timeout"

// clusterCreation is one `create cluster`, or what `create pool` has in common with that.
type clusterCreation struct {
	*app
	// noun is the word after `create`.
	noun        string
	shape       clusterShape
	shapeFlags  *pflag.FlagSet
	team        teamOptions
	env         environment
	idleTimeout time.Duration

	file    string
	dryRun  bool
	wait    bool
	timeout time.Duration
}

func (a *app) createClusterCommand() *cobra.Command {
	c := &clusterCreation{app: a, noun: "cluster", shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:     "cluster NAME",
		Short:   "Create a cluster",
		Example: "  kubectl ray create cluster dev --tls --auth --worker-replicas 2 --wait",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}

	flags := command.Flags()
	c.bind(flags)
	flags.DurationVar(&c.idleTimeout, idleFlag, 0,
		"Suspend the cluster once it has been idle this long, or with 0 never. The default is the team's.")
	return command
}

func (c *clusterCreation) bind(flags *pflag.FlagSet) {
	c.shape.bind(c.shapeFlags)
	flags.AddFlagSet(c.shapeFlags)
	c.team.bind(flags)
	c.team.bindQueue(flags)
	c.env.bind(flags)
	flags.StringVar(&c.file, "file", "", "A YAML file whose keys follow these flags' names.")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Print the manifest, and create nothing.")
	flags.BoolVar(&c.wait, "wait", false, "Wait until all pods are ready.")
	flags.DurationVar(&c.timeout, "timeout", 5*time.Minute, "How long to wait.")
}

func (c *clusterCreation) run(ctx context.Context, args []string) error {
	cluster, defaults, err := c.draft(ctx, optionalArg(args))
	if err != nil {
		return err
	}
	c.fillIn(cluster, defaults)

	return c.send(ctx, cluster, &cluster.Spec, func() progress {
		return progress{
			done: meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionProvisioned),
			why:  conditionOf(cluster.Status.Conditions, rayv1.ConditionReady),
		}
	})
}

// send checks and creates the object that has a cluster's spec. assess is for --wait.
func (c *clusterCreation) send(ctx context.Context, object client.Object, spec *rayv1.RayClusterSpec, assess func() progress) error {
	if err := c.validate(object); err != nil {
		return err
	}
	if c.dryRun {
		c.sayEnvNotStored(&c.env)
		return c.printManifest(object)
	}

	if err := c.checkRights(ctx, object); err != nil {
		return err
	}
	if err := c.storeEnvironment(ctx, object.GetNamespace(), &c.env, spec); err != nil {
		return err
	}
	if err := c.create(ctx, object); err != nil {
		return err
	}
	c.print("%s created", targetOf(object))
	if !c.wait {
		return nil
	}
	return c.await(ctx, object, c.timeout, assess)
}

func (c *clusterCreation) checkRights(ctx context.Context, object client.Object) error {
	if err := c.connect(); err != nil {
		return err
	}
	created := targetOf(object)
	needs := []need{onKind("create", created.kind)}
	if c.wait {
		needs = append(needs, created.need("get"))
	}
	return c.require(ctx, object.GetNamespace(), append(needs, c.env.needs()...)...)
}

// draft gives the cluster that the shape describes, and the team's defaults that are still to be filled in.
func (c *clusterCreation) draft(ctx context.Context, name string) (*rayv1.RayCluster, *team, error) {
	shape, err := c.chosenShape(name)
	if err != nil {
		return nil, nil, err
	}
	if name == "" && shape.Name == "" {
		return nil, nil, fmt.Errorf("the %[1]s has no name: give one after `create %[1]s`, or as name in --file", c.noun)
	}
	if c.idleTimeout < 0 {
		return nil, nil, errors.New("--idle-timeout is negative: write it as in 30m, or 0 for none")
	}
	if err := c.readEnvironment(&c.env); err != nil {
		return nil, nil, err
	}
	cluster := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{
		Name:        cmp.Or(name, shape.Name),
		Namespace:   c.namespaceFor(shape.Namespace),
		Labels:      shape.Labels,
		Annotations: shape.Annotations,
	}}

	readTeam := c.readTeam
	if c.dryRun {
		readTeam = c.readTeamIfReachable
	}
	defaults, err := readTeam(ctx, cluster.Namespace, c.team)
	if err != nil {
		return nil, nil, err
	}

	spec, err := c.specOf(shape, defaults)
	if err != nil {
		return nil, nil, err
	}
	cluster.Spec = *spec
	return cluster, defaults, nil
}

// fillIn adds what lies outside the shape, from the flags and the team's defaults.
func (c *clusterCreation) fillIn(cluster *rayv1.RayCluster, defaults *team) {
	c.team.labelWithQueue(&cluster.ObjectMeta)
	if c.team.flags.Changed(idleFlag) {
		defaults.IdleTimeoutSeconds = 0
	}
	c.env.override(defaults)
	defaults.fillIn(cluster)
	fillInMaxReplicas(&cluster.Spec)
	c.env.AddToCluster(&cluster.Spec)
	// The policy's action depends on the queue, which may be the team's.
	if c.idleTimeout > 0 {
		cluster.Spec.IdlePolicy = teamdefaults.IdlePolicy(cluster, c.idleTimeout)
	}

	c.sayWhatWasUsed(defaults.used)
	c.warnIfNotQueued(defaults.Queue, cluster, cluster.Labels)
	if policy := cluster.Spec.IdlePolicy; policy != nil && policy.Action == rayv1.IdleDelete {
		c.say("Warning: the cluster is deleted after %s of idle time, because its queue would undo a suspension",
			policy.After.Duration)
	}
}

// chosenShape is that of --file, or else that of the flags.
func (c *clusterCreation) chosenShape(name string) (*clusterShape, error) {
	if c.file == "" {
		c.shape.forgetUnsetFlags(c.shapeFlags)
		return &c.shape, nil
	}
	if flag := firstGiven(c.shapeFlags); flag != "" {
		return nil, fmt.Errorf("%s cannot be used with --file: put it in the file", flag)
	}

	file, err := c.readFile(name)
	if err != nil {
		return nil, err
	}
	c.takeFromFile(file)
	return &file.clusterShape, nil
}
