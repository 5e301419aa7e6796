package raycluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// snapshot is everything that a plan and a status are made from.
type snapshot struct {
	now     time.Time
	cluster *rayv1.RayCluster
	build   desired.Builder
	verdict validate.Verdict
	// hashes has the spec hash of each group, the head's too.
	hashes map[string]string

	// pods are the cluster's own, by name, terminating ones included. heads and workers sort them.
	pods    []*corev1.Pod
	heads   []*corev1.Pod
	workers map[string][]*corev1.Pod
	// strayHead is another owner's head that the head Service would select.
	strayHead *corev1.Pod

	headService  *corev1.Service
	dashboardURL string
	// wantedPosture is what the spec asks for. build has the one that new pods take.
	wantedPosture rayspec.Posture
	// roleLeaves are the sound shared certificates, by node type, and anchors the CAs behind any issued now.
	roleLeaves map[string]*pki.Leaf
	anchors    []string
	// brokenCredentials says that the token or the CA is no longer the one that running pods know.
	brokenCredentials *cause
	blockedTraffic    *cause
	// drift is what was adopted as it was found, although the spec says otherwise.
	drift []string
	// obstacle is why no pod may be created now: something that pods need is missing.
	obstacle *cause
	// trouble is a fault in a child object that pods can start without.
	trouble *cause

	activity ray.Activity

	refusals   map[task]refusal
	unfinished sets.Set[string]
}

func (r *Reconciler) observe(ctx context.Context, cluster *rayv1.RayCluster) (*pass, error) {
	memory := r.memories.of(cluster)
	memory.refresh(cluster)
	p := &pass{Reconciler: r, memory: memory, snapshot: &snapshot{
		now:        r.clock(),
		cluster:    cluster,
		build:      desired.Builder{Cluster: cluster, Config: r.config},
		verdict:    validate.Cluster(cluster, r.config),
		refusals:   memory.refusals,
		unfinished: memory.unfinished,
	}}
	if memory.hashes == nil {
		memory.hashes = specHashes(p.build)
	}
	p.hashes = memory.hashes
	if err := memory.ledger.Verify(ctx, r.Live, p.now); err != nil {
		return nil, err
	}
	err := p.observePods(ctx)
	p.forgetFinishedReplicas()
	p.build.Posture, _ = p.runningPosture()
	p.wantedPosture = p.build.Posture
	return p, err
}

func specHashes(b desired.Builder) map[string]string {
	hashes := map[string]string{}
	for _, group := range rayspec.Groups(&b.Cluster.Spec) {
		if _, taken := hashes[group.Name]; !taken {
			hashes[group.Name] = b.SpecHash(group)
		}
	}
	return hashes
}

func (p *pass) observePods(ctx context.Context) error {
	pods, err := p.memory.ledger.View(func() ([]corev1.Pod, error) {
		var list corev1.PodList
		err := p.Client.List(ctx, &list, caching.InCluster(p.cluster)...)
		return list.Items, err
	})
	p.setPods(pods)
	return err
}

// setPods sorts the pods that carry the cluster's label. Only those that it owns count as its own.
func (s *snapshot) setPods(labelled []*corev1.Pod) {
	s.pods, s.heads, s.workers, s.strayHead = nil, nil, map[string][]*corev1.Pod{}, nil
	for _, pod := range labelled {
		switch nodeType, own := nodeTypeOf(pod), s.owns(pod); {
		case own && nodeType == rayv1.NodeTypeHead:
			s.pods, s.heads = append(s.pods, pod), append(s.heads, pod)
		case own && nodeType == rayv1.NodeTypeWorker:
			s.pods, s.workers[groupOf(pod)] = append(s.pods, pod), append(s.workers[groupOf(pod)], pod)
		case nodeType == rayv1.NodeTypeHead && s.wouldShareService(pod):
			s.strayHead = pod
		}
	}
}

// wouldShareService reports whether workers could join someone else's head. A deleted namesake's is
// waited for only while it terminates, which the garbage collector sees to.
func (s *snapshot) wouldShareService(head *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(head)
	leftover := owner != nil && owner.Kind == rayv1.KindRayCluster && owner.Name == s.cluster.Name
	return !ended(head) && (!leftover || terminating(head))
}

// head is the head pod that is not being deleted, if there is exactly one.
func (s *snapshot) head() *corev1.Pod {
	if heads := staying(s.heads); len(heads) == 1 {
		return heads[0]
	}
	return nil
}
