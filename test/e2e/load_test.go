//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// How a load's clients connect.
const (
	newConnections  = false
	keptConnections = true
)

const (
	loadClients   = 4
	leastRequests = 2000
)

// load is clients that each send one request after another, and never retry.
type load struct {
	lab
	stopped atomic.Bool
	running sync.WaitGroup

	mutex    sync.Mutex
	answers  map[string]int
	failures []string
	sent     int
}

func post(client *http.Client, url string) (string, error) {
	// Go retries a GET on a connection that was closed, which would hide the failure.
	response, err := client.Post(url, "text/plain", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%d %s", response.StatusCode, body)
	}
	return string(body), err
}

func (l lab) startLoad(url string, keepAlive bool) *load {
	l.T.Helper()
	newClient := func() *http.Client {
		return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: !keepAlive}}
	}
	l.Eventually(func(t *assert.CollectT) {
		_, err := post(newClient(), url)
		assert.NoError(t, err)
	})
	d := &load{lab: l, answers: map[string]int{}}
	for range loadClients {
		d.running.Go(func() {
			for client := newClient(); !d.stopped.Load(); time.Sleep(40 * time.Millisecond) {
				answer, err := post(client, url)
				d.mutex.Lock()
				d.sent++
				if err != nil {
					d.failures = append(d.failures, time.Now().Format("15:04:05.000 ")+err.Error())
				} else {
					d.answers[answer]++
				}
				d.mutex.Unlock()
			}
		})
	}
	l.T.Cleanup(d.stop)
	return d
}

func (d *load) stop() {
	d.stopped.Store(true)
	d.running.Wait()
}

func (d *load) counts() (sent int, answers map[string]int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.sent, maps.Clone(d.answers)
}

// finish goes on until enough requests were sent and the wanted answer has come, and lists the failures.
func (d *load) finish(name, answer string) []string {
	d.T.Helper()
	_, before := d.counts()
	d.Eventually(func(t *assert.CollectT) {
		sent, answers := d.counts()
		assert.GreaterOrEqual(t, sent, leastRequests)
		assert.Greater(t, answers[answer], before[answer], "%v", answers)
	})
	d.stop()
	d.T.Logf("%s: %d of %d requests failed; answers %v", name, len(d.failures), d.sent, d.answers)
	return d.failures
}

func (d *load) requireNoFailure(name, answer string) {
	d.T.Helper()
	failures := d.finish(name, answer)
	require.Empty(d.T, failures[:min(len(failures), 10)])
}
