package raycluster

import (
	"context"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/desired"
)

// maxBytesInFlight bounds the large pods that all passes together are creating. A request holds several copies of its pod.
const maxBytesInFlight = 2 << 20

var bytesInFlight = semaphore.NewWeighted(maxBytesInFlight)

// newWorker is a worker to create. Its pod is built only when it is sent, so that a pass holds few pods at a time.
type newWorker struct {
	slot desired.Slot
	// name is empty until the pod has been created.
	name string
}

func (p *pass) createWorkers(ctx context.Context, c creation) {
	_, size := p.replicaShape(c.group)
	workers := placeWorkers(c, size)
	// The autoscaler would have a new pod deleted if it had the name of one that it still lists.
	listed := sets.New(c.group.Worker.ScaleStrategy.WorkersToDelete...)

	err := inBatches(workers, func(worker *newWorker) error { return p.createWorker(ctx, c, worker, listed) })
	p.rememberUnfinished(workers, size)
	p.record(ctx, createWorkersTask(c.group.Name), err)
	if err != nil {
		return
	}

	var pods []*corev1.Pod
	for _, worker := range workers {
		pods = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: worker.name}})
	}
	p.announceCreation(ctx, kindWorkerPod, pods...)
}

func placeWorkers(c creation, replicaSize int) []*newWorker {
	var workers []*newWorker
	for _, replica := range c.replicas {
		slot := desired.Slot{ReplicaIndex: replica.index, ReplicaName: replica.name}
		if replicaSize > 1 && slot.ReplicaName == "" {
			slot.ReplicaName = desired.ReplicaName(c.group.Name, newSuffix())
		}
		for _, host := range replica.hosts {
			slot.HostIndex = host
			workers = append(workers, &newWorker{slot: slot})
		}
	}
	return workers
}

// createWorker has a large pod wait its turn. An ordinary one never waits.
func (p *pass) createWorker(ctx context.Context, c creation, worker *newWorker, avoidedNames sets.Set[string]) error {
	if c.podSize > ordinaryPodSize {
		share := int64(min(c.podSize, maxBytesInFlight))
		if err := bytesInFlight.Acquire(ctx, share); err != nil {
			return err
		}
		defer bytesInFlight.Release(share)
	}

	var pod *corev1.Pod
	for pod == nil || avoidedNames.Has(pod.Name) {
		worker.slot.Suffix = newSuffix()
		pod = p.builder.Pod(c.group, worker.slot)
	}
	if err := p.createPod(ctx, pod); err != nil {
		return err
	}
	worker.name = pod.Name
	return nil
}

// rememberUnfinished notes the multi-host replicas that exist in part, so that they are completed and not deleted.
func (p *pass) rememberUnfinished(workers []*newWorker, replicaSize int) {
	created := map[string]int{}
	for _, worker := range workers {
		if worker.name != "" {
			created[worker.slot.ReplicaName]++
		}
	}
	for replica, hosts := range created {
		if hosts < replicaSize {
			p.memory.unfinished.Insert(replica)
		}
	}
}
