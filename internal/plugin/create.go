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

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

const idleFlag = "idle-timeout"

// clusterCreation is one `create cluster`.
type clusterCreation struct {
	*app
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
	c := &clusterCreation{app: a, shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:     "cluster NAME",
		Short:   "Create a cluster",
		Example: "  kubectl ray create cluster dev --tls --auth --worker-replicas 2 --wait",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}

	c.shape.bind(c.shapeFlags)
	flags := command.Flags()
	flags.AddFlagSet(c.shapeFlags)
	c.team.bind(flags)
	c.team.bindQueue(flags)
	c.env.bind(flags)
	flags.DurationVar(&c.idleTimeout, idleFlag, 0,
		"Suspend the cluster once it has been idle this long, or with 0 never. The default is the team's.")
	flags.StringVar(&c.file, "file", "", "A YAML file whose keys follow these flags' names.")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Print the manifest, and create nothing.")
	flags.BoolVar(&c.wait, "wait", false, "Wait until all pods are ready.")
	flags.DurationVar(&c.timeout, "timeout", 5*time.Minute, "How long to wait.")
	return command
}

func (c *clusterCreation) run(ctx context.Context, args []string) error {
	cluster, err := c.build(ctx, optionalArg(args))
	if err != nil {
		return err
	}
	if err := c.validate(cluster); err != nil {
		return err
	}
	if c.dryRun {
		c.sayEnvNotStored(&c.env)
		return c.printManifest(cluster)
	}

	if err := c.checkRights(ctx, cluster); err != nil {
		return err
	}
	if err := c.storeEnvironment(ctx, cluster.Namespace, &c.env, &cluster.Spec); err != nil {
		return err
	}
	if err := c.create(ctx, cluster); err != nil {
		return err
	}
	c.print("%s created", targetOf(cluster))
	if !c.wait {
		return nil
	}

	return c.await(ctx, cluster, c.timeout, func() progress {
		return progress{
			done: meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionProvisioned),
			why:  conditionOf(cluster.Status.Conditions, rayv1.ConditionReady),
		}
	})
}

func (c *clusterCreation) checkRights(ctx context.Context, cluster *rayv1.RayCluster) error {
	if err := c.connect(); err != nil {
		return err
	}
	needs := []need{onKind("create", rayv1.KindRayCluster)}
	if c.wait {
		needs = append(needs, targetOf(cluster).need("get"))
	}
	return c.require(ctx, cluster.Namespace, append(needs, c.env.needs()...)...)
}

func (c *clusterCreation) build(ctx context.Context, name string) (*rayv1.RayCluster, error) {
	shape, err := c.chosenShape(name)
	if err != nil {
		return nil, err
	}
	if name == "" && shape.Name == "" {
		return nil, errors.New("the cluster has no name: give one after `create cluster`, or as name in --file")
	}
	if c.idleTimeout < 0 {
		return nil, errors.New("--idle-timeout is negative: write it as in 30m, or 0 for none")
	}
	if err := c.readEnvironment(&c.env); err != nil {
		return nil, err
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
		return nil, err
	}

	spec, err := c.specOf(shape, defaults)
	if err != nil {
		return nil, err
	}
	cluster.Spec = *spec
	c.fillIn(cluster, defaults)
	return cluster, nil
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
	c.warnIfNotQueued(defaults.Queue, cluster)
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
