package raypoll

import (
	"sync"

	"github.com/heliostat/heliostat/internal/ray"
)

// The lists of applications that need more than ray.LeastRoom share this much.
const (
	roomPerNamespace = 2 << 20
	roomInAll        = 8 << 20
)

// rooms divides the memory for long lists of applications among the heads that have one. Its zero value is ready.
type rooms struct {
	mutex sync.Mutex
	// namespaces has those heads' namespaces.
	namespaces map[*deployer]string
}

// need notes how much room a head's list would take.
func (r *rooms) need(head *deployer, namespace string, size int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if size <= ray.LeastRoom/2 { // half of the room is for names, and half for messages
		delete(r.namespaces, head)
		return
	}
	if r.namespaces == nil {
		r.namespaces = map[*deployer]string{}
	}
	r.namespaces[head] = namespace
}

// of is the room for a head in a namespace. It changes by halves, since each change rewrites the statuses.
func (r *rooms) of(namespace string) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	neighbours := 0
	for _, other := range r.namespaces {
		if other == namespace {
			neighbours++
		}
	}

	tooMuch := func(room int) bool { return room*neighbours > roomPerNamespace || room*len(r.namespaces) > roomInAll }
	room := ray.MostRoom
	for room > ray.LeastRoom && tooMuch(room) {
		room /= 2
	}
	return room
}
