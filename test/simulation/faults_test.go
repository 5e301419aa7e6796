package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// weather is what goes wrong in one run, and how the operator is set up for it.
type weather struct {
	seed uint64
	// crashAfter is the write after which the operator dies, before it hears the answer.
	crashAfter int64
	// crashes is the share of writes after which the operator dies.
	crashes float64
	// failures is the share of calls and of watch events that fail. Half of the failed writes take effect all the same.
	failures float64
	// lag is the most that every watch event is late, and longestStall the most that one which fails is.
	lag, longestStall time.Duration
	// poolWriteDelay is how long a write to a pool's cluster is on its way, so that another can come between.
	poolWriteDelay time.Duration
	// blows are what a storm chooses from, every so often.
	blows []fault

	// throughProxy has the operator reach Ray through the API server, and not directly.
	throughProxy bool
	// standby runs a second replica.
	standby bool
	// noLease lets every replica act.
	noLease bool
	// noClusterLocks has the API server ignore the resource version in a write to a RayCluster.
	noClusterLocks bool
	// snapshotTakes is how long the recorder needs for a last snapshot. Unless it is zero, history is on.
	snapshotTakes time.Duration
}

// fault is a kind of fault, in the words of the tally.
type fault string

const (
	kubernetesCallFails  fault = "A call to Kubernetes fails"
	kubernetesAnswerLost fault = "A write to Kubernetes takes effect, and its answer is lost"
	directCallFails      fault = "A direct call to Ray fails"
	proxiedCallFails     fault = "A call to Ray through the proxy fails"
	rayAnswerLost        fault = "A write to Ray takes effect, and its answer is lost"

	watchStalls  fault = "A watch stalls at an event"
	watchExpires fault = "A watch expires, and its events are lost"

	operatorCrashes fault = "The operator crashes after a write"
	leaderFreezes   fault = "The leader freezes"
	leaderIsCutOff  fault = "The leader is cut off from Kubernetes"

	podCrashes     fault = "A pod crashes"
	podIsPreempted fault = "A pod is preempted"
	nodeIsDrained  fault = "A node is drained"
	nodeIsCutOff   fault = "A node is cut off, and returns"
	nodeReboots    fault = "A node goes down, and reboots"
	nodeDies       fault = "A node dies for good"
)

// tally counts the faults that have hit something: a call, a watch event, a leader, or a pod that was running.
// It leaves out what follows from a fault, such as the calls that a lost node does not answer.
type tally struct {
	mutex  sync.Mutex
	counts map[fault]int
}

// injected is the tally of all the runs.
var injected = tally{counts: map[fault]int{}}

func (t *tally) add(kind fault) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.counts[kind]++
}

func (t *tally) total() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	total := 0
	for _, count := range t.counts {
		total += count
	}
	return total
}

func (t *tally) String() string {
	total := t.total()
	t.mutex.Lock()
	defer t.mutex.Unlock()

	var table strings.Builder
	mostFirst := func(a, b fault) int { return t.counts[b] - t.counts[a] }
	for _, kind := range slices.SortedFunc(maps.Keys(t.counts), mostFirst) {
		fmt.Fprintf(&table, "%9d  %s\n", t.counts[kind], kind)
	}
	fmt.Fprintf(&table, "%9d  faults in all\n", total)
	return table.String()
}
