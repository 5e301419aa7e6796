package certplan

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
)

const (
	day      = 24 * time.Hour
	lifetime = 90 * day
)

var (
	now   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	names = pki.Names{DNS: []string{"head"}, IPs: []string{"127.0.0.1"}}
)

func newCA(t *testing.T) *pki.Authority {
	authority, err := pki.NewAuthority("c", nil, now)
	require.NoError(t, err)
	return authority
}

func rotated(t *testing.T, authority *pki.Authority) *pki.Authority {
	next, err := authority.Rotate("c", now)
	require.NoError(t, err)
	return next
}

func secretOf(t *testing.T, authority *pki.Authority) *corev1.Secret {
	files, err := authority.Files()
	require.NoError(t, err)
	return &corev1.Secret{Data: files}
}

func issued(t *testing.T, authority *pki.Authority) Stored {
	files, err := authority.Issue(names, lifetime, now)
	require.NoError(t, err)
	leaf, err := pki.ParseLeaf(files, now)
	require.NoError(t, err)
	return Stored{Secret: &corev1.Secret{Data: files}, Leaf: leaf}
}

func podOn(stored Stored) *corev1.Pod {
	pod := &corev1.Pod{}
	pod.Annotations = map[string]string{rayv1.AnnotationCertificate: NewRecord(stored.Leaf, "").String()}
	return pod
}

func TestForAuthority(t *testing.T) {
	first := newCA(t)
	second := rotated(t, first)
	oldLeaf := issued(t, first)
	sound := secretOf(t, first)
	overlapping := secretOf(t, second)
	answered := secretOf(t, first)
	answered.Annotations = map[string]string{rayv1.AnnotationRotateCA: "1"}

	oldPod := []*corev1.Pod{podOn(oldLeaf)}
	newPod := []*corev1.Pod{podOn(issued(t, second))}
	endedPod := []*corev1.Pod{podOn(oldLeaf)}
	endedPod[0].Status.Phase = corev1.PodFailed
	unrecordedPod := []*corev1.Pod{{Status: corev1.PodStatus{PodIP: "127.0.0.2"}}}

	for name, test := range map[string]struct {
		facts   AuthorityFacts
		want    Action
		reason  string
		message string
		trusted int
	}{
		"new cluster":           {AuthorityFacts{}, Issue, "", "no CA yet", 1},
		"leftover certificates": {AuthorityFacts{Shared: []Stored{oldLeaf}}, Issue, "", "no CA yet", 1},
		"sound":                 {AuthorityFacts{Secret: sound, Pods: oldPod}, Keep, "", "sound", 1},
		"deleted under pods":    {AuthorityFacts{Pods: oldPod, Shared: []Stored{{}, oldLeaf}}, Repair, "MTLSSecretRepaired", "it was deleted", 2},
		"damaged":               {AuthorityFacts{Secret: &corev1.Secret{}}, Repair, "MTLSSecretRepaired", "tls.crt", 1},
		"asked to rotate":       {AuthorityFacts{Secret: sound, RotationRequest: "1"}, Rotate, "MTLSCARotated", "annotation", 2},
		"asked before":          {AuthorityFacts{Secret: answered, RotationRequest: "1"}, Keep, "", "sound", 1},
		"request withdrawn":     {AuthorityFacts{Secret: answered}, Keep, "", "sound", 1},
		"asked again":           {AuthorityFacts{Secret: overlapping, RotationRequest: "2"}, Rotate, "MTLSCARotated", "annotation", 3},
		"near its end":          {AuthorityFacts{Secret: sound, Now: now.Add(12*365*day - lifetime)}, Rotate, "MTLSCARotated", "near its end", 2},
		"former CA in use":      {AuthorityFacts{Secret: overlapping, Pods: oldPod}, Keep, "", "sound", 2},
		"it may be in use":      {AuthorityFacts{Secret: overlapping, Pods: unrecordedPod}, Keep, "", "sound", 2},
		"its last pod ended":    {AuthorityFacts{Secret: overlapping, Pods: endedPod}, Retire, "MTLSCARetired", "last pod", 1},
		"all pods are new":      {AuthorityFacts{Secret: overlapping, Pods: newPod}, Retire, "MTLSCARetired", "last pod", 1},
	} {
		t.Run(name, func(t *testing.T) {
			test.facts.Now = cmp.Or(test.facts.Now, now)
			test.facts.LeafLifetime = lifetime
			decision := ForAuthority(test.facts)
			assert.Equal(t, test.want, decision.Action)
			assert.Equal(t, test.reason, decision.Why.Reason)
			assert.Contains(t, decision.Why.Message, test.message)
			assert.Len(t, decision.After.Trusts, test.trusted)

			// The certificates are planned before the CA is made, so the forecast must come true.
			made, err := decision.Make("c", test.facts.Now)
			require.NoError(t, err)
			forecast := strings.ReplaceAll(fmt.Sprint(decision.After), nextCA, made.ID())
			assert.Equal(t, fmt.Sprint(trustOf(made)), forecast)
		})
	}
}

func TestAnyStranded(t *testing.T) {
	first := newCA(t)
	pod := podOn(issued(t, first))
	assert.False(t, AnyStranded(rotated(t, first).Anchors(), pod))
	assert.True(t, AnyStranded(newCA(t).Anchors(), pod))
	assert.False(t, AnyStranded(newCA(t).Anchors(), &corev1.Pod{}), "nothing is known of a pod with no record")
	assert.False(t, AnyStranded(nil, pod), "nor of a CA that was not seen")
}
