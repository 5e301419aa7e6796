package raypoll

import (
	"sync"
	"time"
)

// The jobs of one head are asked about less often the more there are, since its dashboard is a single Python process.
const (
	// jobSpacing comes to 100 questions a second.
	jobSpacing         = 10 * time.Millisecond
	longestJobInterval = 10 * time.Second
)

// crowds counts the jobs that are followed on each head, by its dashboard's URL. Its zero value is ready.
type crowds struct {
	mutex sync.Mutex
	sizes map[string]int
}

// join counts a job until leave is called.
func (c *crowds) join(head string) (leave func()) {
	c.add(head, 1)
	return func() { c.add(head, -1) }
}

func (c *crowds) add(head string, jobs int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.sizes == nil {
		c.sizes = map[string]int{}
	}
	c.sizes[head] += jobs
	if c.sizes[head] == 0 {
		delete(c.sizes, head)
	}
}

// leastPause is nothing for a job that is ending, since a deadline is then running.
func (c *crowds) leastPause(order JobOrder) time.Duration {
	if order.Stop || order.WantLog {
		return 0
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return min(time.Duration(c.sizes[order.URL])*jobSpacing, longestJobInterval)
}
