package ray

import (
	"context"
	"errors"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// Utilization is the load on the hardware of all live nodes, as their agents measured it in the last few seconds.
// Unlike Usage, it includes Ray's own processes, and leaves out what is claimed and lies idle.
func (c Client) Utilization(ctx context.Context) (Usage, error) {
	var total Usage
	err := c.get(ctx, "/nodes?view=summary", asJSON(maxLongAnswer, func(a *answer) error {
		addNode := func() error {
			node, err := readUtilization(a)
			total.CPUs += node.CPUs
			total.GPUs += node.GPUs
			total.MemoryBytes += node.MemoryBytes
			return err
		}
		return a.Fields(jsonstream.Fields{"data": jsonstream.Fields{"summary": func() error { return a.Items(addNode) }}})
	}))
	if err != nil && !errors.Is(err, jsonstream.ErrMisfit) {
		return Usage{}, err
	}
	if total.MemoryBytes == 0 {
		return Usage{}, errors.New("no node has reported its load yet")
	}
	return total, nil
}

// readUtilization gives zeros for a dead node, whose last figures Ray keeps.
func readUtilization(a *answer) (Usage, error) {
	var state string
	var cpuPercent, gpus float64
	var cpus [1]float64
	var memory [4]float64 // total, available, percent and used
	addGPU := func() error {
		var percent float64
		err := a.Fields(jsonstream.Fields{"utilizationGpu": &percent})
		gpus += share(percent)
		return err
	}

	err := a.Fields(jsonstream.Fields{
		"cpu":    &cpuPercent,
		"cpus":   a.amounts(cpus[:]),
		"mem":    a.amounts(memory[:]),
		"gpus":   func() error { return a.Items(addGPU) },
		"raylet": jsonstream.Fields{"state": &state},
	})
	if state != "ALIVE" {
		return Usage{}, err
	}
	return Usage{CPUs: share(cpuPercent) * cpus[0], GPUs: gpus, MemoryBytes: memory[3]}, err
}

func share(percent float64) float64 { return min(max(percent/100, 0), 1) }

// amounts gives a function that reads the first numbers of a list, bounded so that no sum of them is infinite.
func (a *answer) amounts(into []float64) func() error {
	read := 0
	readNext := func() error {
		if read == len(into) {
			return nil
		}
		var amount float64
		err := a.Number(&amount)
		into[read] = min(max(amount, 0), 1<<50)
		read++
		return err
	}
	return func() error { return a.Items(readNext) }
}
