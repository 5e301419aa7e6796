package demand

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// timeToFill is how long after a node has joined Ray may still report the demands that the node has met.
	timeToFill = 15 * time.Second
	// maxOffers bounds the work of a verdict, whatever nodes a head claims to have.
	maxOffers = 32
)

// pool is the nodes of one group, or those that joined Ray from elsewhere.
type pool struct {
	// group is nil for nodes from elsewhere.
	group *rayspec.Group
	// offers has the spec's offer, and those of the live nodes that differ in something that is asked for.
	offers []offer
	// size is the number of nodes that it should have, and most the number that it can reach without a person.
	size int
	most int
	// joined counts the nodes that have had the time to take work.
	joined int
	// failure is the group's status, if its pods cannot start.
	failure *rayv1.WorkerGroupStatus
}

func (p pool) isWorkers() bool { return p.group != nil && !p.group.IsHead() }

func (p pool) String() string {
	switch {
	case p.group == nil:
		return "a node outside the cluster"
	case p.group.IsHead():
		return "the head"
	}
	return "group " + p.group.Name
}

// add takes a live node's offer. A pool with too many different ones is taken to offer anything.
func (p *pool) add(next offer) {
	alike := func(o offer) bool {
		return maps.Equal(o.resources, next.resources) && maps.Equal(o.labels, next.labels)
	}
	if len(p.offers) > maxOffers || slices.ContainsFunc(p.offers, alike) {
		return
	}
	if len(p.offers) == maxOffers {
		next = offer{mayHave: anyName, mayHaveLabel: anyName}
	}
	p.offers = append(p.offers, next)
}

// offerOf leaves out what no demand names, such as a node's id, so that a group's nodes are alike.
func (j *judge) offerOf(node ray.LiveNode) offer {
	o := offer{resources: maps.Clone(node.Resources), labels: maps.Clone(node.Labels)}
	maps.DeleteFunc(o.resources, func(name string, _ float64) bool { return !j.named.Has(name) })
	maps.DeleteFunc(o.labels, func(key, _ string) bool { return !j.named.Has(key) })
	return o
}

// greatest is the most that a measure gives for any of the pool's nodes.
func (p pool) greatest(measure func(offer) float64) float64 {
	var most float64
	for _, o := range p.offers {
		most = max(most, measure(o))
	}
	return most
}

func (p pool) room(bundle ray.Bundle) float64 {
	return p.greatest(func(o offer) float64 { return o.room(bundle) })
}

func (p pool) amount(name string) float64 {
	return p.greatest(func(o offer) float64 { return o.amount(name) })
}

// fitting are the pools with a node that could hold one of a bundle's requests.
func fitting(pools []pool, bundle ray.Bundle) []pool {
	return those(pools, func(p pool) bool { return p.room(bundle) >= 1 })
}

func those(pools []pool, keep func(pool) bool) []pool {
	return slices.DeleteFunc(slices.Clone(pools), func(p pool) bool { return !keep(p) })
}

// findPools shares Ray's nodes out among the groups, by the addresses of their pods.
func (j *judge) findPools() []pool {
	nodes := map[string][]ray.LiveNode{}
	for _, node := range j.Nodes {
		nodes[hostOf(node)] = append(nodes[hostOf(node)], node)
	}
	pods := map[string][]*corev1.Pod{}
	for _, pod := range podstate.Staying(j.Pods) {
		pods[podstate.Group(pod)] = append(pods[podstate.Group(pod)], pod)
	}

	var pools []pool
	for _, group := range rayspec.Groups(&j.Cluster.Spec) {
		pools = append(pools, j.poolOf(group, pods[group.Name], nodes))
	}

	var others pool
	for _, host := range slices.Sorted(maps.Keys(nodes)) {
		for _, node := range nodes[host] {
			others.add(j.offerOf(node))
			others.size++
		}
	}
	others.most = others.size
	others.joined = others.size
	return append(pools, others)
}

// poolOf takes the group's own nodes out of nodes.
func (j *judge) poolOf(group rayspec.Group, pods []*corev1.Pod, nodes map[string][]ray.LiveNode) pool {
	p := pool{group: &group, size: group.WantedPods(), most: group.WantedPods(), failure: j.failureOf(group)}
	if j.autoscales() && p.isWorkers() && !group.Suspended() {
		_, most := group.Bounds()
		p.most = max(p.size, most*group.Hosts())
	}

	for _, pod := range pods {
		node, listed := takeNode(nodes, pod)
		if listed {
			p.add(j.offerOf(node))
		}
		if j.hasJoined(pod, node) {
			p.joined++
		}
	}

	// Nodes that run the present spec show all that the group offers.
	if len(p.offers) > 0 && !j.hasOutdatedPods() {
		p.offers = append(p.offers, declaredOffer(group))
	} else {
		p.offers = append(p.offers, possibleOffer(j.Cluster, group))
	}
	return p
}

// hostOf is a node's IP, or the first part of its name.
func hostOf(node ray.LiveNode) string {
	if _, err := netip.ParseAddr(node.Address); err == nil {
		return node.Address
	}
	host, _, _ := strings.Cut(node.Address, ".")
	return host
}

// takeNode removes a pod's node from nodes. Pods on the host's network share an address, and the label tells them apart.
func takeNode(nodes map[string][]ray.LiveNode, pod *corev1.Pod) (ray.LiveNode, bool) {
	inGroup := func(node ray.LiveNode) bool {
		group, labelled := node.Labels["ray.io/node-group"]
		return !labelled || group == podstate.Group(pod)
	}
	for _, host := range []string{pod.Status.PodIP, pod.Spec.Hostname, pod.Name} {
		if at := slices.IndexFunc(nodes[host], inGroup); at >= 0 {
			node := nodes[host][at]
			nodes[host] = slices.Delete(nodes[host], at, at+1)
			return node, true
		}
	}
	return ray.LiveNode{}, false
}

// hasJoined prefers Ray's word to the pod's readiness, since a service's worker is ready only beside a replica.
func (j *judge) hasJoined(pod *corev1.Pod, node ray.LiveNode) bool {
	since := node.Started
	if since.IsZero() || !podstate.Running(pod) {
		if !podstate.Ready(pod) {
			return false
		}
		since = podstate.Condition(pod, corev1.PodReady).LastTransitionTime.Time
	}
	return j.hasPassed(since.Add(timeToFill))
}

func (j *judge) failureOf(group rayspec.Group) *rayv1.WorkerGroupStatus {
	for _, status := range j.Status.WorkerGroups {
		if status.GroupName == group.Name && reasons.ClassOf(status.Reason) == reasons.ClassBroken {
			return &status
		}
	}
	return nil
}

func (j *judge) hasOutdatedPods() bool {
	return meta.IsStatusConditionTrue(j.Status.Conditions, rayv1.ConditionPodsOutdated)
}
