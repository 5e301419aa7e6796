package recorder

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/history"
)

// inboxSize bounds what waits for a run whose storage hangs.
const inboxSize = 10_000

// inbox holds what a run has been told since it last looked.
type inbox struct {
	// woken has a token while there is news.
	woken chan struct{}

	lock sync.Mutex
	news news
}

// news is what the caches cannot tell.
type news struct {
	gone   []client.Object
	events []history.Event
}

func (n news) isEmpty() bool { return len(n.gone) == 0 && len(n.events) == 0 }

func newInbox() *inbox { return &inbox{woken: make(chan struct{}, 1)} }

func (i *inbox) wake() {
	select {
	case i.woken <- struct{}{}:
	default:
	}
}

func (i *inbox) hasNews() bool { return len(i.woken) > 0 }

func (i *inbox) addChange(c change) {
	i.lock.Lock()
	defer i.lock.Unlock()
	if c.isGone && len(i.news.gone) < inboxSize {
		i.news.gone = append(i.news.gone, c.object)
	}
	i.wake()
}

func (i *inbox) addEvents(events ...history.Event) {
	i.lock.Lock()
	defer i.lock.Unlock()
	if len(i.news.events) < inboxSize {
		i.news.events = append(i.news.events, events...)
	}
	i.wake()
}

func (i *inbox) take() news {
	i.lock.Lock()
	defer i.lock.Unlock()
	taken := i.news
	i.news = news{}
	return taken
}
