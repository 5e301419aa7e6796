package plugin

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/pflag"

	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

const (
	sizeFlag        = "size"
	maxClustersFlag = "max-clusters"
	shrinkFlag      = "shrink-after"
)

// poolSize is the flags that say how many clusters a pool keeps.
type poolSize struct {
	flags       *pflag.FlagSet
	size        int32
	maxClusters int32
	shrinkAfter time.Duration
}

func (p *poolSize) bind(flags *pflag.FlagSet, defaultSize int32) {
	p.flags = flags
	flags.Int32Var(&p.size, sizeFlag, defaultSize, "The number of ready clusters to keep that no job has.")
	flags.Int32Var(&p.maxClusters, maxClustersFlag, 0,
		"The most clusters, idle and taken together, or 0 for no limit. At the limit, jobs wait in order.")
	flags.DurationVar(&p.shrinkAfter, shrinkFlag, 0,
		"Delete the idle clusters once no job has used the pool this long, or with 0 never. The next job fills it again.")
}

func (p *poolSize) check() error {
	seconds := p.shrinkAfter.Seconds()
	switch {
	case p.size < 0:
		return errors.New("--size is negative: use 0 or more")
	case p.maxClusters < 0:
		return errors.New("--max-clusters is negative: use 1 or more, or 0 for no limit")
	case seconds < 0 || seconds > math.MaxInt32:
		return fmt.Errorf("--shrink-after %s is out of range: write it as in 30m, or 0 for never", p.shrinkAfter)
	}
	return nil
}

// setIn changes only what the flags give.
func (p *poolSize) setIn(spec *poolv1.RayClusterPoolSpec) error {
	if p.flags.Changed(sizeFlag) {
		spec.Size = p.size
	}
	if p.flags.Changed(maxClustersFlag) {
		spec.MaxClusters = unlessZero(p.maxClusters)
	}
	if p.flags.Changed(shrinkFlag) {
		spec.ShrinkAfterSeconds = unlessZero(int32(math.Ceil(p.shrinkAfter.Seconds())))
	}

	if most := spec.MaxClusters; most != nil && spec.Size > *most {
		return fmt.Errorf("--size %d is more than --max-clusters %d: lower the one, or raise the other", spec.Size, *most)
	}
	return nil
}

func unlessZero(number int32) *int32 {
	if number == 0 {
		return nil
	}
	return &number
}
