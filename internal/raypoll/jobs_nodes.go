package raypoll

import (
	"context"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// A failed job's verdict waits for the list of dead nodes, so the tries are few and short.
	deadNodesTries   = 4
	deadNodesTimeout = 5 * time.Second
	deadNodesPause   = 250 * time.Millisecond
)

func readDeadNodes(ctx context.Context, client ray.Client) ([]ray.DeadNode, error) {
	ctx, cancel := context.WithTimeout(ctx, deadNodesTimeout)
	defer cancel()

	var nodes []ray.DeadNode
	var err error
	tries := 0
	poll(ctx, nil, func() time.Duration {
		nodes, err = client.DeadNodes(ctx)
		tries++
		if err == nil || tries == deadNodesTries {
			return finished
		}
		return deadNodesPause
	})
	return nodes, err
}

// driversNodeIsDead reports whether the node that held the job's log is gone.
func (r JobReport) driversNodeIsDead() bool {
	return slices.ContainsFunc(r.DeadNodes, func(node ray.DeadNode) bool { return node.ID == r.Job.Node })
}
