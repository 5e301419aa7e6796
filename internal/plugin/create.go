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
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/yamlerror"
)

// clusterCreation is one `create cluster`.
type clusterCreation struct {
	*app
	shape      clusterShape
	shapeFlags *pflag.FlagSet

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
	flags.StringVar(&c.file, "file", "", "A YAML file whose keys follow these flags' names.")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Print the manifest, and create nothing.")
	flags.BoolVar(&c.wait, "wait", false, "Wait until all pods are ready.")
	flags.DurationVar(&c.timeout, "timeout", 5*time.Minute, "How long to wait.")
	return command
}

func (c *clusterCreation) run(ctx context.Context, args []string) error {
	cluster, err := c.build(optionalArg(args))
	if err != nil {
		return err
	}
	if err := c.validate(cluster); err != nil {
		return err
	}
	if c.dryRun {
		return c.printYAML(cluster)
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

func (c *clusterCreation) build(name string) (*rayv1.RayCluster, error) {
	shape, err := c.chosenShape()
	if err != nil {
		return nil, err
	}
	if name == "" && shape.Name == "" {
		return nil, errors.New("the cluster has no name: give one after `create cluster`, or as name in --file")
	}
	spec, err := shape.spec()
	if err != nil {
		return nil, err
	}
	c.warnOfDifferences(shape)

	return &rayv1.RayCluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:        cmp.Or(name, shape.Name),
			Namespace:   c.namespaceFor(shape.Namespace),
			Labels:      shape.Labels,
			Annotations: shape.Annotations,
		},
		Spec: *spec,
	}, nil
}

// chosenShape is that of --file, or else that of the flags.
func (c *clusterCreation) chosenShape() (*clusterShape, error) {
	if c.file == "" {
		return &c.shape, nil
	}
	if flag := firstGiven(c.shapeFlags); flag != "" {
		return nil, fmt.Errorf("%s cannot be used with --file: put it in the file", flag)
	}

	text, err := c.readText(c.file)
	if err != nil {
		return nil, err
	}
	shape := &clusterShape{}
	if err := yaml.UnmarshalStrict(text, shape); err != nil {
		return nil, fmt.Errorf("%s: %w", c.file, yamlerror.Explain(string(text), err))
	}
	return shape, nil
}
