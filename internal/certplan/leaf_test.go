package certplan

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/pki"
)

func TestForLeaf(t *testing.T) {
	first := newCA(t)
	second := rotated(t, first)
	successor, err := pki.NewAuthority("c", first.Bundle(), now)
	require.NoError(t, err)
	sound := issued(t, first)
	const updated = "MTLSCertificatesUpdated"

	for name, test := range map[string]struct {
		edit    func(*LeafFacts)
		want    Action
		reason  string
		message string
	}{
		"sound":      {func(*LeafFacts) {}, Keep, "", "sound"},
		"first time": {func(f *LeafFacts) { f.Stored = Stored{} }, Issue, "", "no certificate yet"},
		"deleted": {func(f *LeafFacts) {
			f.Stored = Stored{}
			f.Loaded = true
		}, Repair, "MTLSSecretRepaired", "it was deleted"},
		"damaged": {func(f *LeafFacts) {
			f.Stored = Stored{Secret: &corev1.Secret{}, Damage: errors.New("junk")}
		}, Repair, "MTLSSecretRepaired", "(junk)"},
		"a new name":           {func(f *LeafFacts) { f.Needed.DNS = []string{"other"} }, Renew, updated, "name"},
		"fewer names":          {func(f *LeafFacts) { f.Needed.DNS = nil }, Keep, "", "sound"},
		"just before half-way": {func(f *LeafFacts) { f.Now = now.Add(44 * day) }, Keep, "", "sound"},
		"half-way":             {func(f *LeafFacts) { f.Now = now.Add(45 * day) }, Renew, updated, "half of its life"},
		"a lower duration":     {func(f *LeafFacts) { f.Lifetime = day }, Renew, updated, "duration"},
		"a higher duration":    {func(f *LeafFacts) { f.Lifetime = 2 * lifetime }, Keep, "", "sound"},
		"a stranger's CA":      {func(f *LeafFacts) { f.CA = trustOf(newCA(t)) }, Renew, updated, "no longer trusted"},
		"the CA was rotated":   {func(f *LeafFacts) { f.CA = trustOf(second) }, Renew, updated, "new CA"},
		"a CA was retired": {func(f *LeafFacts) {
			f.Stored = issued(t, second)
			f.CA = trustOf(second.Alone())
		}, Renew, updated, "trusted CAs"},
		"the CA was lost under pods": {func(f *LeafFacts) {
			f.CA = trustOf(successor)
			f.PodsStranded = true
		}, UpdateTrust, updated, "trusted CAs"},
		"and the trust was updated": {func(f *LeafFacts) {
			f.CA = trustOf(successor)
			f.PodsStranded = true
			f.Stored.Leaf = &pki.Leaf{Names: names, Signer: first.ID(), Trusts: successor.Trusts()}
		}, Keep, "", "would refuse"},
		"a pod's own is renewed in silence": {func(f *LeafFacts) {
			f.Shared = false
			f.Now = now.Add(45 * day)
		}, Renew, "", "half of its life"},
	} {
		facts := LeafFacts{Now: now, Stored: sound, Needed: names, Lifetime: lifetime, CA: trustOf(first), Shared: true}
		test.edit(&facts)
		decision := ForLeaf(facts)
		assert.Equal(t, test.want, decision.Action, name)
		assert.Equal(t, test.reason, decision.Why.Reason, name)
		assert.Contains(t, decision.Why.Message, test.message, name)
	}
}

func TestSoundLeafIsLookedAtAgainHalfWay(t *testing.T) {
	ca := newCA(t)
	decision := ForLeaf(LeafFacts{Now: now, Stored: issued(t, ca), Lifetime: lifetime, CA: trustOf(ca)})
	assert.WithinDuration(t, now.Add(45*day), decision.NextLook, 5*time.Minute)
}
