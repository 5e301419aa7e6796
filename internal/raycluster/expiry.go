package raycluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	whyExpiring = "its certificate is near its end, and tlsOptions.restartBeforeExpiry is set"
	// kubeRayLifetime stands in for the record that KubeRay's pods lack. Each had a certificate issued as it started.
	kubeRayLifetime = 2160 * time.Hour
)

// expiryOf is when the certificate that a pod has loaded ends. It is zero if it has none.
func (s *snapshot) expiryOf(pod *corev1.Pod) time.Time {
	if record := certplan.RecordOf(pod); record != nil {
		return record.Expires
	}
	if children.SharesCertificateByIP(s.builder, pod) {
		return pod.CreationTimestamp.Add(kubeRayLifetime)
	}
	return time.Time{}
}

// firstExpiry is the earliest end of a certificate that a pod has loaded, or zero.
func (s *snapshot) firstExpiry() time.Time {
	if s.builder.Posture.TLS == "" {
		return time.Time{}
	}
	var first alarm.Alarm
	for _, pod := range podstate.Staying(s.pods) {
		if !podstate.Ended(pod) {
			first.At(s.expiryOf(pod))
		}
	}
	return first.Next
}

// freshLeaf is like the certificate that a new pod would get, or nil.
func (s state) freshLeaf() *pki.Leaf { return s.sharedLeaves[rayv1.NodeTypeWorker] }

// expiryWarning is how long before its end a certificate counts as expiring.
func (s state) expiryWarning() time.Duration {
	if leaf := s.freshLeaf(); leaf != nil {
		return pki.Warning(leaf.Lifetime()) // an issuer may grant less than was asked for
	}
	return pki.Warning(rayspec.CertificateLifetime(&s.cluster.Spec))
}

// planExpiry chooses the pods to replace for their certificate's sake. The first quarter of the warning is notice
// only, and in the last quarter whatever is left goes at once.
func (p *podPlanner) planExpiry() {
	expiry := p.firstExpiry()
	if expiry.IsZero() {
		return
	}
	warning := p.expiryWarning()
	begin := expiry.Add(-warning / 4 * 3)
	hurry := expiry.Add(-warning / 4)
	for _, moment := range []time.Time{expiry.Add(-warning), begin, hurry, expiry} {
		p.planLookAt(moment)
	}

	allowed := rayspec.TLSOptions(&p.cluster.Spec).RestartBeforeExpiry && p.valid() && p.mayCreate()
	announced := p.conditionTrue(rayv1.ConditionCertificateExpiring)
	if !allowed || !announced || p.now.Before(begin) {
		return
	}
	p.expiring = sets.New[string]()
	if p.now.Before(hurry) {
		p.planGradualExpiry(min(warning/8, longestPatience))
		return
	}
	for _, r := range p.expiringReplicas() {
		p.expiring.Insert(r.pods[0].Name)
	}
	p.planExpiringHead()
}

// planGradualExpiry takes a tenth of the workers at a time, and the head last.
func (p *podPlanner) planGradualExpiry(patience time.Duration) {
	busy := p.replacementsUnderWay(patience)
	p.planLookAt(busy.until)
	replicas := p.expiringReplicas()
	if len(replicas) == 0 && busy.count == 0 {
		p.planExpiringHead()
		return
	}
	room := max(1, len(p.pods)/10) - busy.count
	for _, r := range replicas {
		if room <= 0 {
			return
		}
		p.expiring.Insert(r.pods[0].Name)
		room -= len(r.pods)
	}
}

func (p *podPlanner) planExpiringHead() {
	if head := p.head(); head != nil && p.worthReplacing(head) && !p.headRestartDisabled() {
		p.expiring.Insert(head.Name)
	}
}

func (s state) expiringReplicas() []replica {
	var expiring []replica
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		for _, r := range s.replicas(group) {
			if slices.ContainsFunc(r.pods, s.worthReplacing) {
				expiring = append(expiring, r)
			}
		}
	}
	return expiring
}

// worthReplacing is false while a new pod would be no better off, as when the issuer has failed to renew.
func (s state) worthReplacing(pod *corev1.Pod) bool {
	expiry := s.expiryOf(pod)
	horizon := s.now.Add(s.expiryWarning())
	fresh := s.sharedLeaves[podstate.NodeType(pod)]
	if expiry.IsZero() || expiry.After(horizon) || fresh == nil {
		return false
	}
	return fresh.NotAfter.After(horizon) || certplan.AnyStranded(s.anchors, pod)
}

// certificateExpiring announces the first pod's expiry, or is nil while that is far off.
func (s state) certificateExpiring() *cause.Cause {
	expiry := s.firstExpiry()
	if expiry.IsZero() || s.now.Before(expiry.Add(-s.expiryWarning())) {
		return nil
	}
	reason := reasons.MTLSCertificateExpiringSoon
	verb := "expires"
	if !s.now.Before(expiry) {
		reason = reasons.MTLSCertificateExpired
		verb = "expired"
	}
	when := expiry.UTC().Format(time.RFC3339)
	return cause.Newf(reason, "A pod runs with a certificate that %s at %s. %s", verb, when, s.expiryCure()).Ranked(cause.NeedsUser)
}

func (s *snapshot) expiryCure() string {
	switch {
	case rayspec.TLSOptions(&s.cluster.Spec).RestartBeforeExpiry:
		return "Such pods are replaced, the head last, provided that the certificate has been renewed"
	case s.cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService:
		return "Its RayService moves to a new cluster, unless its upgradeStrategy is None"
	}
	return "Ray does not reload certificates: restart the pods, or set spec.tlsOptions.restartBeforeExpiry"
}

// expiredCertificate makes a cluster unready although its pods may still pass their probes: no new connection succeeds.
func (s state) expiredCertificate() *cause.Cause {
	if s.now.Before(s.firstExpiry()) {
		return nil
	}
	return s.certificateExpiring()
}

func (s state) tlsStatus() *rayv1.TLSStatus {
	if s.builder.Posture.TLS == "" {
		return nil
	}
	status := &rayv1.TLSStatus{Provider: s.builder.Posture.TLS}
	if leaf := s.freshLeaf(); leaf != nil {
		status.CAExpiry = new(metav1.NewTime(leaf.SignerExpiry))
		status.CertificateExpiry = new(metav1.NewTime(leaf.NotAfter))
	}
	if expiry := s.firstExpiry(); !expiry.IsZero() {
		status.CertificateExpiry = new(metav1.NewTime(expiry))
	}
	return status
}
