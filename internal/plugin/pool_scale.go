package plugin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/plural"
)

// poolScaling is one `scale pool`.
type poolScaling struct {
	*app
	size poolSize
}

func (a *app) scalePoolCommand() *cobra.Command {
	s := &poolScaling{app: a}
	command := &cobra.Command{
		Use:               "pool NAME",
		Short:             "Change how many clusters a pool keeps",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeNames(poolv1.KindRayClusterPool),
		RunE:              a.connected(s.run),
	}
	s.size.bind(command.Flags(), 0)
	command.MarkFlagsOneRequired(sizeFlag, maxClustersFlag, shrinkFlag)
	return command
}

func (s *poolScaling) run(ctx context.Context, args []string) error {
	wanted, err := parsePool(args[0])
	if err != nil {
		return err
	}
	if err := s.size.check(); err != nil {
		return err
	}
	if err := s.require(ctx, s.namespace(), wanted.need("get"), wanted.need("patch")); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error { return s.resize(ctx, wanted) })
}

// parsePool takes a bare name for a pool's.
func parsePool(text string) (target, error) {
	if text != "" && !strings.Contains(text, "/") {
		return target{kind: poolv1.KindRayClusterPool, name: text}, nil
	}
	wanted, err := parseTarget(text)
	if err != nil || wanted.kind != poolv1.KindRayClusterPool {
		return target{}, fmt.Errorf("%q is not a pool: write NAME or pool/NAME", text)
	}
	return wanted, nil
}

func (s *poolScaling) resize(ctx context.Context, wanted target) error {
	pool := &poolv1.RayClusterPool{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: s.namespace(), Name: wanted.name}, pool); err != nil {
		return err
	}
	if pool.DecodeError != "" {
		return fmt.Errorf("%s cannot be read: %s", wanted, pool.DecodeError)
	}

	patch := client.MergeFromWithOptions(pool.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := s.size.setIn(&pool.Spec); err != nil {
		return err
	}
	if err := s.client.Patch(ctx, pool, patch); err != nil {
		return err
	}
	s.print("%s %s", wanted, describePoolSize(&pool.Spec))
	return nil
}

func describePoolSize(spec *poolv1.RayClusterPoolSpec) string {
	text := "keeps " + plural.Count(spec.Size, "cluster") + " ready"
	if spec.MaxClusters != nil {
		text += fmt.Sprintf(", of at most %d", *spec.MaxClusters)
	}
	if spec.ShrinkAfterSeconds != nil {
		text += fmt.Sprintf(", until it has been unused for %s", time.Duration(*spec.ShrinkAfterSeconds)*time.Second)
	}
	return text
}
