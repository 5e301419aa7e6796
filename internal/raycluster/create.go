package raycluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func newSuffix() string { return rand.String(desired.SuffixLength) }

// createHead reports whether it made a head.
func (p *pass) createHead(ctx context.Context) bool {
	unseen, err := p.census.hasHead(ctx, p.cluster)
	if unseen {
		p.alarm.At(p.now.Add(firstRetryDelay))
		return false
	}
	if err == nil {
		p.memory.headSuffix = cmp.Or(p.memory.headSuffix, newSuffix())
		pod := p.build.Pod(rayspec.Head(&p.cluster.Spec), desired.Slot{Suffix: p.memory.headSuffix})
		if err = p.createPod(ctx, pod); !inDoubt(err) {
			p.memory.headSuffix = ""
		}
		if err == nil {
			p.announceCreation(ctx, kindHeadPod, []*corev1.Pod{pod})
		}
	}
	return p.outcome(ctx, createHeadTask, err)
}

func (p *pass) createWorkers(ctx context.Context, c creation) {
	_, size := p.replicaShape(c.group)
	// The autoscaler would have a new pod deleted if it had the name of one that it still lists.
	listed := sets.New(c.group.Worker.ScaleStrategy.WorkersToDelete...)
	var pods []*corev1.Pod
	for _, replica := range c.replicas {
		if size > 1 && replica.name == "" {
			replica.name = desired.ReplicaName(c.group.Name, newSuffix())
		}
		for _, host := range replica.hosts {
			var pod *corev1.Pod
			for pod == nil || listed.Has(pod.Name) {
				pod = p.build.Pod(c.group, desired.Slot{Suffix: newSuffix(), ReplicaIndex: replica.index, ReplicaName: replica.name, HostIndex: host})
			}
			pods = append(pods, pod)
		}
	}
	// Creating overwrites a pod with the answer, and an error can leave it blank.
	replicaOf := make(map[*corev1.Pod]string, len(pods))
	for _, pod := range pods {
		replicaOf[pod] = pod.Labels[rayv1.LabelReplicaName]
	}
	err := inBatches(pods, func(pod *corev1.Pod) error { return p.createPod(ctx, pod) })
	p.noteUnfinished(replicaOf)
	if p.outcome(ctx, createWorkersTask(c.group.Name), err) {
		p.announceCreation(ctx, kindWorkerPod, pods)
	}
}

// noteUnfinished remembers the multi-host replicas that exist in part, so that they are completed and not deleted.
func (p *pass) noteUnfinished(replicaOf map[*corev1.Pod]string) {
	begun, cutShort := sets.New[string](), sets.New[string]()
	for pod, name := range replicaOf {
		if pod.UID != "" {
			begun.Insert(name)
		} else {
			cutShort.Insert(name)
		}
	}
	for name := range begun {
		if name != "" && cutShort.Has(name) {
			p.unfinished.Insert(name)
		}
	}
}

func (p *pass) createPod(ctx context.Context, pod *corev1.Pod) error {
	name, prefix := pod.Name, pod.GenerateName
	p.recordCertificate(pod)
	p.memory.ledger.Creating(pod, p.clock())
	err := p.Client.Create(ctx, pod)
	switch {
	case err == nil:
		p.memory.ledger.Confirmed(pod, p.clock())
	case !inDoubt(err):
		p.memory.ledger.Settle(name)
	}
	return withoutSuffix(err, name, prefix)
}

// inDoubt reports whether a request that failed may have taken effect all the same.
func inDoubt(err error) bool {
	var status apierrors.APIStatus
	return err != nil && (!errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError)
}

// withoutSuffix takes a pod's random suffix out of an error, so that each retry gives the same status.
func withoutSuffix(err error, name, prefix string) error {
	if err == nil || prefix == "" {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), name, prefix))
}

// tryNewPods has the API server check a pod of each group, without creating it.
func (p *pass) tryNewPods(ctx context.Context) error {
	if p.wantedPosture.TLS == rayv1.TLSProviderCertManager {
		if err := p.optional.Require(ctx, desired.CertificateKind, p.cluster.Namespace); err != nil {
			return fmt.Errorf("spec.tlsOptions: the running pods are kept, because new ones would get no certificate: %w", err)
		}
	}
	next := p.build
	next.Posture = p.wantedPosture
	for _, group := range rayspec.Groups(&p.cluster.Spec) {
		if group.WantedPods() == 0 {
			continue
		}
		pod := next.Pod(group, desired.Slot{Suffix: "trial"})
		// The old pods hold the quota and a fixed name, and will release both.
		if err := p.Client.Create(ctx, pod, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil && !overQuota(err) {
			return fmt.Errorf("%s.template: the running pods are kept, because new ones would be refused: %w", group.Path, err)
		}
	}
	return nil
}

// announceCreation leaves out the pods of a cluster's first start, which status shows well enough.
func (p *pass) announceCreation(ctx context.Context, kind string, pods []*corev1.Pod) {
	if p.conditionTrue(rayv1.ConditionProvisioned) {
		p.announce(ctx, "Created"+kind, "Created "+describePods(pods))
	}
}
