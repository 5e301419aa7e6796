package historypull

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/history"
)

const (
	// maxDetails bounds the cuts that name a pod or a file, of which there can be thousands.
	maxDetails = 40
	maxWhat    = 300
)

// cuts has at most one Cut for each What.
type cuts struct {
	lock sync.Mutex
	list []history.Cut
}

func (c *cuts) set(what, why string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.remove(what)
	c.list = append(c.list, history.Cut{What: clip.Text(what, maxWhat), Why: why})
}

// setDetail is set for a cut that names a pod or a file.
func (c *cuts) setDetail(what, why string) {
	c.lock.Lock()
	c.remove(what)
	isFull := len(c.list) >= maxDetails
	c.lock.Unlock()

	if isFull {
		c.set("more files", "Further files are incomplete or missing. There are too many to name.")
		return
	}
	c.set(what, why)
}

func (c *cuts) clear(what string) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.remove(what)
}

func (c *cuts) remove(what string) {
	what = clip.Text(what, maxWhat)
	c.list = slices.DeleteFunc(c.list, func(cut history.Cut) bool { return cut.What == what })
}

// all has a fixed order, so that a record does not change while the cuts do not.
func (c *cuts) all() []history.Cut {
	c.lock.Lock()
	defer c.lock.Unlock()
	return slices.SortedFunc(slices.Values(c.list), func(a, b history.Cut) int { return cmp.Compare(a.What, b.What) })
}

func inWords(bytes int64) string {
	switch {
	case bytes >= 10<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes >= 10<<10:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
