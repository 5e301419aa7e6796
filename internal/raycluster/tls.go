package raycluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	kindSecret         = "Secret"
	reasonCertsPending = "MTLSCertsNotReady"
)

var (
	tlsTask = task{verb: apply.Create, kind: "PKI"}
	// errPending means that someone else is working on a certificate, and a watch will tell when it is done.
	errPending = errors.New("waiting")
)

// issuer is a provider of certificates.
type issuer interface {
	// prepare sees to the CA. It returns the CAs through which a certificate issued now is accepted, if it knows them.
	prepare(ctx context.Context) (anchors []string, err error)
	// deliver sees to it that the leaf's Secret holds a sound certificate with the leaf's names.
	deliver(ctx context.Context, leaf desired.Leaf) (*pki.Leaf, error)
	// keep saves the leaf's objects from being pruned.
	keep(leaf desired.Leaf)
}

// syncTLS keeps the CA, the two shared certificates and those of the pods that go by IP. No pod is
// created unless the shared ones are sound.
func (p *pass) syncTLS(ctx context.Context) {
	var from issuer
	switch p.build.Posture.TLS {
	case "":
		p.memory.leaves = leafCache{}
		return
	case rayv1.TLSProviderCertManager:
		from = &certManager{pass: p}
	default:
		from = &builtIn{pass: p}
	}
	p.memory.leaves.startPass()
	roles := map[string]desired.Leaf{rayv1.NodeTypeHead: p.build.HeadLeaf(), rayv1.NodeTypeWorker: p.build.WorkerLeaf(p.otherSubdomains())}
	own := p.podLeaves()
	for _, leaf := range roles {
		from.keep(leaf)
	}
	for _, leaf := range own {
		from.keep(leaf)
	}

	var err error
	if p.anchors, err = from.prepare(ctx); err != nil {
		p.certificateFailed(ctx, err, true)
		return
	}
	p.roleLeaves = map[string]*pki.Leaf{}
	for _, role := range []string{rayv1.NodeTypeHead, rayv1.NodeTypeWorker} {
		leaf := roles[role]
		leaf.Names = leaf.Names.With(pki.Names{IPs: p.sharedIPs(role)})
		if p.roleLeaves[role], err = from.deliver(ctx, leaf); err != nil {
			p.certificateFailed(ctx, err, true)
		}
	}
	for _, pod := range staying(p.pods) {
		if err := p.servePod(ctx, from, pod, own); err != nil {
			if p.certificateFailed(ctx, err, false); !errors.Is(err, errPending) {
				break // the next would fail alike
			}
		}
	}
	p.checkTrust()
}

func (p *pass) certificateFailed(ctx context.Context, err error, blocks bool) {
	pending := cause{reasonCertsPending, clip.Text(err.Error(), maxCauseLength), rankPending}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		pending.message = "waiting for the certificates" // the cache was behind
		p.alarm.At(p.now.Add(firstRetryDelay))
	} else if !errors.Is(err, errPending) {
		p.childFailed(ctx, tlsTask, err, blocks)
		return
	}
	if blocks {
		p.block(pending)
	} else {
		p.note(pending)
	}
}

func mountedSecret(pod *corev1.Pod) string {
	for i := range pod.Spec.Volumes {
		if volume := &pod.Spec.Volumes[i]; volume.Name == desired.TLSVolume && volume.Secret != nil {
			return volume.Secret.SecretName
		}
	}
	return ""
}

func isPodCertificate(name string) bool { return strings.HasPrefix(name, desired.PodSecretName("")) }

// podLeaves has the certificate of each pod that mounts one of its own, by the pod's name.
func (s *snapshot) podLeaves() map[string]desired.Leaf {
	groups := map[string]rayspec.Group{}
	for _, group := range rayspec.Groups(&s.cluster.Spec) {
		groups[group.Name] = group
	}
	leaves := map[string]desired.Leaf{}
	for _, pod := range s.pods {
		if mountedSecret(pod) == desired.PodSecretName(pod.Name) {
			leaves[pod.Name] = s.build.PodLeaf(pod, groups[groupOf(pod)])
		}
	}
	return leaves
}

// sharesByIP reports whether a pod goes by IP and yet mounts its role's certificate, as KubeRay's do.
func (s *snapshot) sharesByIP(pod *corev1.Pod) bool {
	return mountedSecret(pod) == s.build.RoleSecretName(nodeTypeOf(pod)) && s.postureOf(pod).Address != rayv1.PodFQDNRegister
}

// sharedIPs must stay in a role's certificate, because each new Ray process in such a pod reads it again.
func (s *snapshot) sharedIPs(role string) (ips []string) {
	for _, pod := range s.pods {
		if nodeTypeOf(pod) == role && s.sharesByIP(pod) {
			ips = append(ips, desired.PodIPs(pod)...)
		}
	}
	return ips
}

// servePod delivers a certificate that could not exist before the pod did: one with its IP, or with the
// subdomain that a webhook gave it. Writing the record on the pod makes the kubelet refresh the volume at once.
func (p *pass) servePod(ctx context.Context, from issuer, pod *corev1.Pod, own map[string]desired.Leaf) error {
	loaded, recorded := loadedBy(pod)
	leaf, address := p.roleLeaves[nodeTypeOf(pod)], pod.Spec.Subdomain
	if wanted, ok := own[pod.Name]; ok {
		if address = strings.Join(desired.PodIPs(pod), ","); address == "" || ended(pod) {
			return nil
		}
		var err error
		if leaf, err = from.deliver(ctx, wanted); err != nil {
			return err
		}
	} else if !recorded {
		return nil
	}
	if leaf == nil || recorded && loaded.For == address {
		return nil
	}
	if err := p.annotate(ctx, pod, map[string]string{rayv1.AnnotationCertificate: recordOf(leaf, address).String()}); err != nil {
		return fmt.Errorf("pod %s: %w", pod.Name, err)
	}
	return nil
}

// recordCertificate notes on a new pod which shared certificate it will load.
func (s *snapshot) recordCertificate(pod *corev1.Pod) {
	if leaf := s.roleLeaves[nodeTypeOf(pod)]; leaf != nil && mountedSecret(pod) == s.build.RoleSecretName(nodeTypeOf(pod)) {
		pod.Annotations[rayv1.AnnotationCertificate] = recordOf(leaf, pod.Spec.Subdomain).String()
	}
}

// checkTrust reports pods that would refuse a certificate issued now, which happens when a CA's key is lost or replaced.
func (p *pass) checkTrust() {
	if leaf := p.roleLeaves[rayv1.NodeTypeWorker]; p.anchors == nil && leaf != nil {
		p.anchors = leaf.Anchors
	}
	if slices.ContainsFunc(staying(p.pods), p.stranded) {
		p.brokenCredentials = &cause{reason: "CAReplaced", message: "The CA was replaced with no overlap of trust. Running pods will refuse any certificate that it issues: " + restartCure}
	}
}

func (s *snapshot) stranded(pod *corev1.Pod) bool {
	loaded, recorded := loadedBy(pod)
	return recorded && len(s.anchors) > 0 && !slices.ContainsFunc(loaded.Trusts, func(id string) bool { return slices.Contains(s.anchors, id) })
}
