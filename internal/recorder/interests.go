package recorder

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/heliostat/heliostat/internal/history"
)

// An event can come before its pod does, so the latest that nobody wanted are kept for a while.
const (
	unwantedTopics    = 2000
	unwantedPerObject = 8
)

// topic is something that a run wants to hear of. A plain UID stands for that object and its events.
type topic string

func podsOf(cluster types.UID) topic { return topic("pods of " + cluster) }

func submittersOf(namespace, job string) topic {
	return topic("submitters of " + namespace + "/" + job)
}

// interests says which runs want to hear of what.
type interests struct {
	lock     sync.Mutex
	runs     map[topic][]*run
	unwanted *lru.Cache
}

// eventsAbout has a namespace, so that nobody can write into another team's record by quoting a UID.
type eventsAbout struct {
	namespace string
	topic     topic
}

func newInterests() *interests {
	return &interests{runs: map[topic][]*run{}, unwanted: lru.New(unwantedTopics)}
}

func (i *interests) in(about topic) []*run {
	i.lock.Lock()
	defer i.lock.Unlock()
	return slices.Clone(i.runs[about])
}

func (i *interests) add(about topic, r *run) {
	i.lock.Lock()
	defer i.lock.Unlock()
	i.runs[about] = append(i.runs[about], r)

	key := eventsAbout{namespace: r.namespace, topic: about}
	if early, found := i.unwanted.Get(key); found {
		r.inbox.addEvents(early.([]history.Event)...)
		i.unwanted.Remove(key)
	}
}

func (i *interests) remove(about topic, r *run) {
	i.lock.Lock()
	defer i.lock.Unlock()
	i.runs[about] = slices.DeleteFunc(i.runs[about], func(other *run) bool { return other == r })
	if len(i.runs[about]) == 0 {
		delete(i.runs, about)
	}
}

func (i *interests) deliver(namespace string, about topic, event history.Event) {
	i.lock.Lock()
	defer i.lock.Unlock()
	for _, r := range i.runs[about] {
		if r.namespace == namespace {
			r.inbox.addEvents(event)
		}
	}
	if len(i.runs[about]) > 0 {
		return
	}

	key := eventsAbout{namespace: namespace, topic: about}
	kept, _ := i.unwanted.Get(key)
	if early, _ := kept.([]history.Event); len(early) < unwantedPerObject {
		i.unwanted.Add(key, append(early, event))
	}
}
