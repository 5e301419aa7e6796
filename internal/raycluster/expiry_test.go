package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	day = 24 * time.Hour

	restarting    = true
	notRestarting = false
)

func expiresIn(left time.Duration) podEdit {
	return func(pod *corev1.Pod) {
		pod.Annotations[rayv1.AnnotationCertificate] = certplan.Record{Expires: now.Add(left)}.String()
	}
}

// tlsScene has shared certificates of a year's lifetime, with the given time left.
func tlsScene(restart bool, left time.Duration, sketches pods) state {
	s := scene(edits{fixture.TLS, fixture.Replicas(2), func(c *rayv1.RayCluster) { c.Spec.TLSOptions.RestartBeforeExpiry = restart }}, sketches)
	withCondition(rayv1.ConditionCertificateExpiring)(s.cluster)
	leaf := &pki.Leaf{NotBefore: now.Add(left - 365*day), NotAfter: now.Add(left)}
	s.sharedLeaves = map[string]*pki.Leaf{rayv1.NodeTypeHead: leaf, rayv1.NodeTypeWorker: leaf}
	return s
}

func TestRotation(t *testing.T) {
	soon, fresh, last := expiresIn(20*day), expiresIn(300*day), expiresIn(day)
	h, w0, w1 := pod("h", soon), pod("w0", soon), pod("w1", soon)
	for name, test := range map[string]struct {
		pods pods
		want string
	}{
		"far from the end":            {pods{pod("h", expiresIn(31*day)), pod("w0", fresh), pod("w1", fresh)}, ""},
		"notice only":                 {pods{pod("h", expiresIn(25*day)), pod("w0", fresh), pod("w1", fresh)}, ""},
		"one worker at a time":        {pods{h, w0, w1}, "-w0 +w0"},
		"waits for the replacement":   {pods{h, pod("w0", fresh, unready, aged(time.Minute)), w1}, ""},
		"waits for its creation":      {pods{h, w1}, "+w0"},
		"but not for ever":            {pods{h, pod("w0", fresh, pending), w1}, "-w1 +w1"},
		"the head waits for the last": {pods{h, pod("w0", fresh), pod("w1", fresh, unready, aged(time.Minute))}, ""},
		"the head goes last":          {pods{h, pod("w0", fresh), pod("w1", fresh)}, "-h"},
		"out of time":                 {pods{pod("h", last), pod("w0", last), pod("w1", last)}, "-h -w0 -w1"},
	} {
		assert.Equal(t, test.want, actions(planPods(tlsScene(restarting, 300*day, test.pods))), name)
	}
	assert.Empty(t, actions(planPods(tlsScene(notRestarting, 300*day, pods{h, w0, w1}))), "restarts are opt-in")
	assert.Empty(t, actions(planPods(tlsScene(restarting, 20*day, pods{h, w0, w1}))), "the issuer has not renewed")
	unannounced := tlsScene(restarting, 300*day, pods{h, w0, w1})
	unannounced.cluster.Status.Conditions = nil
	assert.Empty(t, actions(planPods(unannounced)), "the announcement comes first")
	assert.Equal(t, now.Add(day), planPods(tlsScene(notRestarting, 300*day, pods{pod("h", expiresIn(31*day))})).alarm.Next)
}

func TestExpiryInStatus(t *testing.T) {
	statusAt := func(left time.Duration) *rayv1.RayClusterStatus {
		return summarize(tlsScene(notRestarting, 300*day, pods{pod("h", expiresIn(300*day)), pod("w0", expiresIn(left)), pod("w1")}), nil)
	}
	assert.Nil(t, meta.FindStatusCondition(statusAt(31*day).Conditions, rayv1.ConditionCertificateExpiring))
	soon := statusAt(day)
	assert.Equal(t, now.Add(day), soon.TLS.CertificateExpiry.Time)
	assert.Contains(t, meta.FindStatusCondition(soon.Conditions, rayv1.ConditionCertificateExpiring).Message, "restartBeforeExpiry")
	assert.True(t, meta.IsStatusConditionTrue(soon.Conditions, rayv1.ConditionReady))
	assert.Equal(t, "MTLSCertificateExpired", meta.FindStatusCondition(statusAt(-day).Conditions, rayv1.ConditionReady).Reason)
}
