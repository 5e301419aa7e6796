package ray

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	nodeOffersPath    = "/api/v0/nodes?detail=1&limit=10000" + inState + "ALIVE"
	pendingTasksPath  = "/api/v0/tasks?detail=1&limit=500" + inState + "PENDING_NODE_ASSIGNMENT"
	pendingActorsPath = "/api/v0/actors?detail=1&limit=500" + inState + "PENDING_CREATION"
	pendingGroupsPath = "/api/v0/placement_groups?detail=1&limit=100" + notInState + "CREATED" + notInState + "REMOVED"
	inState           = "&filter_keys=state&filter_predicates=%3D&filter_values="
	notInState        = "&filter_keys=state&filter_predicates=!%3D&filter_values="

	// maxDemands and maxDemandBytes bound what is kept of all the lists together.
	maxDemands     = 128
	maxDemandBytes = 128 << 10
	// maxLiveNodeBytes has room for over 2,000 nodes. liveNodeOverhead is what a node's maps take besides their entries.
	maxLiveNodeBytes = 2 << 20
	liveNodeOverhead = 512
)

// LiveNode is a node of Ray, with all that it offers.
type LiveNode struct {
	// Address is the pod's IP, or its DNS name.
	Address   string
	Resources Resources
	Labels    Labels
	Started   time.Time
}

// Backlog is what the state API adds to a Load. The head goes through all its pending tasks to answer.
type Backlog struct {
	Nodes []LiveNode

	// listed also has tasks that have a node and wait for a worker, so it counts only together with a Load.
	listed []listedDemand
	size   int
}

type listedDemand struct {
	Demand
	// driver is Ray's own id for a job, which is not its submission id.
	driver string
	// isGroup tells a replica's placement group from a replica.
	isGroup bool
}

// Backlog asks only for the lists that a load calls for. It fails only if the nodes cannot be listed.
func (c Client) Backlog(ctx context.Context, load Load) (Backlog, error) {
	var b Backlog
	if err := c.eachInState(ctx, nodeOffersPath, b.readNode); err != nil {
		return Backlog{}, err
	}
	if len(b.Nodes) == 0 {
		return Backlog{}, errors.New("the dashboard lists no node")
	}

	// A list that fails leaves demands without their owners, and they are still worth telling.
	if len(load.Groups) > 0 {
		_ = c.eachInState(ctx, pendingGroupsPath, b.readGroup)
	}
	if len(load.Shapes) > 0 {
		_ = c.eachInState(ctx, pendingActorsPath, b.readActor)
		_ = c.eachInState(ctx, pendingTasksPath, b.readTask)
	}
	if slices.ContainsFunc(b.listed, func(d listedDemand) bool { return d.driver != "" }) {
		_ = c.get(ctx, jobsPath, asJSON(maxLongAnswer, b.readJobs))
	}
	return b, nil
}

// Demands are what waits by a load, with the owners and selectors that the backlog knows.
func (b Backlog) Demands(load Load) []Demand {
	var demands []Demand
	for _, shape := range load.Shapes {
		before := len(demands)
		for _, d := range b.listed {
			if !d.isGroup && maps.Equal(d.Bundles[0].Resources, shape.Resources) {
				demands = addDemand(demands, d.Demand)
			}
		}
		if len(demands) == before {
			each := Bundle{Resources: shape.Resources, Count: 1}
			demands = append(demands, Demand{Count: shape.Count, Bundles: []Bundle{each}})
		}
	}

	for _, d := range b.listed {
		if d.isGroup && len(load.Groups) > 0 {
			d.Strategy = load.strategyOf(d.Demand)
			demands = addDemand(demands, d.Demand)
		}
	}
	return demands
}

func addDemand(demands []Demand, next Demand) []Demand {
	if at := slices.IndexFunc(demands, next.isLike); at >= 0 {
		demands[at].Count += next.Count
		return demands
	}
	return append(demands, next)
}

// eachInState calls read for each entry of a list of the state API.
func (c Client) eachInState(ctx context.Context, path string, read func(*answer) error) error {
	return c.get(ctx, path, asJSON(maxLongAnswer, func(a *answer) error {
		readEach := func() error { return a.Items(func() error { return read(a) }) }
		return a.Fields(stateResult(new(bool), jsonstream.Fields{"result": readEach}))
	}))
}

func (b *Backlog) readNode(a *answer) error {
	node := LiveNode{Resources: Resources{}, Labels: Labels{}}
	var state string
	var started int64
	err := a.Fields(jsonstream.Fields{
		"state":           &state,
		"node_ip":         &node.Address,
		"start_time_ms":   &started,
		"resources_total": a.resources(node.Resources),
		"labels":          a.labels(node.Labels),
	})
	if err != nil || state != "ALIVE" {
		return err
	}

	node.Started = time.UnixMilli(started)
	b.Nodes = append(b.Nodes, node)
	if a.kept > maxLiveNodeBytes {
		return jsonstream.LimitError(fmt.Sprintf("its nodes take more than %d KiB", maxLiveNodeBytes>>10))
	}
	return a.keep(liveNodeOverhead + len(node.Address) + Bundle{Resources: node.Resources, Selector: node.Labels}.size())
}
