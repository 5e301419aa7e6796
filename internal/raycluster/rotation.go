package raycluster

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	whyRotated = "its certificate is near its end, and tlsOptions.restartBeforeExpiry is set"
	// kubeRayLifetime stands in for the record that KubeRay's pods lack. Each had a certificate issued for its IP as it started.
	kubeRayLifetime = 2160 * time.Hour
	// longestPatience is how long a replacement that does not become ready holds up the next.
	longestPatience = 10 * time.Minute
)

// expiryOf is when the certificate that a pod has loaded ends. It is zero if it has none.
func (s *snapshot) expiryOf(pod *corev1.Pod) time.Time {
	if loaded, recorded := loadedBy(pod); recorded {
		return loaded.Expires
	}
	if s.sharesByIP(pod) {
		return pod.CreationTimestamp.Add(kubeRayLifetime)
	}
	return time.Time{}
}

// freshLeaf is like the certificate that a new pod would get, or nil.
func (s *snapshot) freshLeaf() *pki.Leaf { return s.roleLeaves[rayv1.NodeTypeWorker] }

// warning is how long before its end a certificate counts as expiring.
func (s *snapshot) warning() time.Duration {
	if leaf := s.freshLeaf(); leaf != nil {
		return pki.Warning(leaf.Lifetime()) // an issuer may grant less than was asked for
	}
	return pki.Warning(rayspec.CertificateLifetime(&s.cluster.Spec))
}

// firstExpiry is the earliest end of a certificate that a pod has loaded, or zero.
func (s *snapshot) firstExpiry() (first time.Time) {
	for _, pod := range staying(s.pods) {
		if expiry := s.expiryOf(pod); !ended(pod) && !expiry.IsZero() && (first.IsZero() || expiry.Before(first)) {
			first = expiry
		}
	}
	return first
}

// planRotation chooses the pods to replace for their certificate's sake: a tenth of the workers at a
// time, and the head last. The first quarter of the warning is notice only, and in the last quarter
// whatever is left goes at once.
func (p *planner) planRotation() {
	first := p.firstExpiry()
	if p.build.Posture.TLS == "" || first.IsZero() {
		return
	}
	warning := p.warning()
	begin, hurry := first.Add(-warning/4*3), first.Add(-warning/4)
	for _, moment := range []time.Time{first.Add(-warning), begin, hurry, first} {
		if moment.After(p.now) {
			p.alarm.At(moment)
		}
	}
	announced := p.conditionTrue(rayv1.ConditionCertificateExpiring) && !p.now.Before(begin)
	if !rayspec.TLSOptions(&p.cluster.Spec).RestartBeforeExpiry || !announced || !p.valid() || !p.mayCreate() {
		return
	}
	p.rotated = sets.New[string]()
	lastChance := !p.now.Before(hurry)
	busy := p.replacementsUnderWay(min(warning/8, longestPatience))
	room, workersLeft := max(1, len(p.pods)/10)-busy, false
	for _, group := range rayspec.Workers(&p.cluster.Spec) {
		for _, replica := range p.replicas(group) {
			if !slices.ContainsFunc(replica.pods, p.worthReplacing) {
				continue
			}
			if workersLeft = true; room > 0 || lastChance {
				p.rotated.Insert(replica.pods[0].Name)
				room -= len(replica.pods)
			}
		}
	}
	headsTurn := lastChance || !workersLeft && busy == 0
	if head := p.head(); head != nil && headsTurn && p.worthReplacing(head) && !p.headRestartDisabled() {
		p.rotated.Insert(head.Name)
	}
}

// worthReplacing is false while a new pod would be no better off, as when the issuer has failed to renew.
func (s *snapshot) worthReplacing(pod *corev1.Pod) bool {
	expiry, horizon, fresh := s.expiryOf(pod), s.now.Add(s.warning()), s.roleLeaves[nodeTypeOf(pod)]
	return !expiry.IsZero() && !expiry.After(horizon) && fresh != nil && (fresh.NotAfter.After(horizon) || s.stranded(pod))
}

// replacementsUnderWay counts the workers that are missing, or new and not ready yet.
func (p *planner) replacementsUnderWay(patience time.Duration) (busy int) {
	for _, group := range rayspec.Workers(&p.cluster.Spec) {
		pods := staying(p.workers[group.Name])
		busy += max(group.WantedPods()-len(pods), 0)
		for _, pod := range pods {
			if until := pod.CreationTimestamp.Add(patience); !ready(pod) && p.now.Before(until) {
				p.alarm.At(until)
				busy++
			}
		}
	}
	return busy
}

// certificateExpiring announces the first pod's expiry, or is nil while that is far off.
func (s *snapshot) certificateExpiring() *cause {
	first := s.firstExpiry()
	if s.build.Posture.TLS == "" || first.IsZero() || s.now.Before(first.Add(-s.warning())) {
		return nil
	}
	cure := "Ray does not reload certificates: restart the pods, or set spec.tlsOptions.restartBeforeExpiry"
	if rayspec.TLSOptions(&s.cluster.Spec).RestartBeforeExpiry {
		cure = "Such pods are replaced, the head last, provided that the certificate has been renewed"
	} else if s.cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService {
		cure = "Its RayService moves to a new cluster, unless its upgradeStrategy is None"
	}
	reason, verb := "MTLSCertificateExpiringSoon", "expires"
	if !s.now.Before(first) {
		reason, verb = "MTLSCertificateExpired", "expired"
	}
	return &cause{reason, fmt.Sprintf("A pod runs with a certificate that %s at %s. %s", verb, first.UTC().Format(time.RFC3339), cure), rankRefused}
}

// expiredCertificate is a fault although the pods may still pass their probes: no new connection succeeds.
func (s *snapshot) expiredCertificate() *cause {
	if s.now.Before(s.firstExpiry()) {
		return nil
	}
	return s.certificateExpiring()
}

func (s *snapshot) tlsStatus() *rayv1.TLSStatus {
	if s.build.Posture.TLS == "" {
		return nil
	}
	status, expiry := &rayv1.TLSStatus{Provider: s.build.Posture.TLS}, s.firstExpiry()
	if leaf := s.freshLeaf(); leaf != nil {
		if status.CAExpiry = new(metav1.NewTime(leaf.SignerExpiry)); expiry.IsZero() {
			expiry = leaf.NotAfter
		}
	}
	if !expiry.IsZero() {
		status.CertificateExpiry = new(metav1.NewTime(expiry))
	}
	return status
}
