package historypull

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/ray"
)

// clockSlack is how far the clocks of Ray and Kubernetes may differ.
const clockSlack = 5 * time.Second

// place is where one of Ray's nodes is, or was.
type place struct {
	// pod is empty if it is not known.
	pod   string
	alive bool
}

// placesOf takes nodes in the order of rankNodes. A pod whose container has just been restarted has two that Ray takes
// to be alive, and only the newer one is.
func placesOf(nodes []history.Node) map[string]place {
	places := make(map[string]place, len(nodes))
	hasNewer := map[string]bool{}
	for _, node := range nodes {
		places[node.ID] = place{pod: node.Pod, alive: node.State != dead && !hasNewer[node.Pod]}
		hasNewer[node.Pod] = node.Pod != ""
	}
	return places
}

func (p *pull) pullNodes(ctx context.Context) {
	nodes := &p.lists.nodes
	if !nodes.isDue(p.depth) {
		return
	}

	var answer history.List[history.Node]
	pods := indexPods(p.source.Pods)
	counts, err := p.source.Head.EachNode(ctx, func(node ray.NodeRecord) {
		pod := p.lists.places[node.ID].pod
		if pod == "" {
			pod = pods.nameOf(node)
		}
		// Each node has a resource that is named after its address, which tells a reader nothing.
		maps.DeleteFunc(node.Resources, func(name string, _ float64) bool { return strings.HasPrefix(name, "node:") })
		nodes.add(&answer, history.Node{
			ID:        shortID(node.ID),
			Address:   node.Address,
			Pod:       pod,
			Head:      node.Head,
			State:     shortID(node.State),
			Message:   p.hide(node.Message),
			Resources: node.Resources,
			Start:     storable(node.Start),
			End:       storable(node.End),
		})
	})
	if err != nil {
		nodes.report(p, err)
		return
	}
	nodes.pause(time.Duration(counts.Matching) * pausePerRecord)

	merged, err := nodes.store(ctx, p, answer)
	if merged != nil {
		p.lists.places = placesOf(merged)
	}
	nodes.report(p, err)
}

// podIndex has pods by their IPs and their names, and the heads apart. Each list has the newest first.
type podIndex struct {
	byAddress map[string][]Pod
	heads     []Pod
}

func indexPods(pods []Pod) podIndex {
	index := podIndex{byAddress: map[string][]Pod{}}
	newestFirst := func(a, b Pod) int { return b.Created.Compare(a.Created) }
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), newestFirst) {
		if pod.IP != "" {
			index.byAddress[pod.IP] = append(index.byAddress[pod.IP], pod)
		}
		index.byAddress[pod.Name] = append(index.byAddress[pod.Name], pod)
		if pod.Head {
			index.heads = append(index.heads, pod)
		}
	}
	return index
}

// nameOf finds a node's pod. With TLS a worker goes by a DNS name that starts with its pod's, and the head by its
// Service's. An IP can pass from pod to pod, so the pod must be older than the node.
func (i podIndex) nameOf(node ray.NodeRecord) string {
	host, _, _ := strings.Cut(node.Address, ".")
	candidates := slices.Concat(i.byAddress[node.Address], i.byAddress[host])
	if node.Head {
		candidates = append(candidates, i.heads...)
	}

	for _, pod := range candidates {
		isOlder := node.Start.IsZero() || pod.Created.Before(node.Start.Add(clockSlack))
		isAliveStill := node.State != dead && !pod.Gone
		if isOlder || isAliveStill {
			return pod.Name
		}
	}
	return ""
}
