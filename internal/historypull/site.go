package historypull

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// sitesAtOnce is well above the pods that are likely to hang together.
	sitesAtOnce = 64
	// filesAtOnce is for each site.
	filesAtOnce = 4
)

var errNoRoute = errors.New("neither its agent nor the head can be asked")

// site is a live node, for the length of a pull.
type site struct {
	node string
	// pod is empty if it is not known.
	pod string
	// agent and head are nil if that way is closed.
	agent, head route
	agentFailed atomic.Bool
}

// sites never takes an address from Ray, whose answers users' code can choose. The attempt's driver's comes first.
func (p *pull) sites() []*site {
	pods := map[string]Pod{}
	for _, pod := range p.source.Pods {
		pods[pod.Name] = pod
	}

	var sites []*site
	for node, place := range p.lists.places {
		// Ray takes a while to notice that a pod has gone.
		pod, isListed := pods[place.pod]
		isDeleted := place.pod != "" && !isListed
		if place.alive && !isDeleted && !pod.Gone {
			sites = append(sites, p.siteOf(node, pod))
		}
	}

	own := p.own().node
	slices.SortFunc(sites, func(a, b *site) int {
		return cmp.Or(trueFirst(a.node == own, b.node == own), cmp.Compare(a.pod, b.pod))
	})
	return sites
}

func (p *pull) siteOf(node string, pod Pod) *site {
	s := &site{node: node, pod: pod.Name}
	head := p.source.Head
	if head.URL != "" {
		s.head = byHead{head: head, node: node}
	}
	if pod.IP != "" && pod.AgentPort != 0 && head.HTTP != nil {
		address := "http://" + net.JoinHostPort(pod.IP, strconv.Itoa(int(pod.AgentPort)))
		s.agent = byAgent{Agent: ray.Agent{HTTP: head.HTTP, Dashboard: ray.Dashboard{URL: address, Token: head.Token}}}
	}
	return s
}

// name is for a Cut.
func (s *site) name() string {
	if s.pod == "" {
		return "node " + s.node
	}
	return s.pod
}

func (s *site) reachesAgent() bool { return s.agent != nil && !s.agentFailed.Load() }

// try takes a step by the agent, and by the head if that fails. The step must be safe to repeat.
func (s *site) try(ctx context.Context, step func(route) error) error {
	err := errNoRoute
	if s.reachesAgent() {
		err = step(s.agent)
		if !isFaultOfRoute(err) || ctx.Err() != nil {
			return err
		}
		s.agentFailed.Store(true)
	}
	if s.head == nil {
		return err
	}
	return step(s.head)
}

// tryHard also asks the head for a file that the agent does not have, as a link that only the head's way follows.
func (s *site) tryHard(ctx context.Context, step func(route) error) error {
	err := s.try(ctx, step)
	if errors.Is(err, ray.ErrUnreadable) && s.reachesAgent() && s.head != nil {
		return step(s.head)
	}
	return err
}

func isFaultOfRoute(err error) bool {
	isAnswer := errors.Is(err, ray.ErrUnreadable) || errors.Is(err, ray.ErrTooManyFiles) || errors.Is(err, errChanged)
	return err != nil && !isAnswer && !isOfStore(err)
}
