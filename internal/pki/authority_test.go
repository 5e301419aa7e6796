package pki

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	now   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	names = Names{DNS: []string{"*.c-headless.ns.svc.cluster.local"}, IPs: []string{"127.0.0.1"}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func issue(a *Authority) Files { return must(a.Issue(names, time.Hour, now)) }

// accepts reports whether the holder of one leaf would accept the holder of another.
func accepts(holder, peer Files) bool {
	_, err := ParseLeaf(Files{CertificateFile: peer[CertificateFile], KeyFile: peer[KeyFile], TrustFile: holder[TrustFile]}, now)
	return err == nil
}

func TestIssue(t *testing.T) {
	authority := must(NewAuthority("c", nil, now))
	files := issue(authority)
	leaf := must(ParseLeaf(files, now))
	assert.Equal(t, names, leaf.Names)
	assert.Equal(t, []string{authority.ID()}, leaf.Trusts)
	assert.Equal(t, now.Add(time.Hour), leaf.NotAfter)
	assert.True(t, leaf.RenewAt().Before(leaf.NotAfter.Add(-Warning(leaf.Lifetime()))), "renewal comes before the warning")
	assert.NotEqual(t, files[KeyFile], issue(authority)[KeyFile])
	assert.NotEqual(t, files[KeyFile], must(authority.Files())[KeyFile])
	assert.False(t, accepts(files, issue(must(NewAuthority("c", nil, now)))))
}

func TestRotationOverlapsInBothDirections(t *testing.T) {
	stored := func(a *Authority) *Authority { return must(ParseAuthority(must(a.Files()), now)) }
	first := must(NewAuthority("c", nil, now))
	second := stored(must(first.Rotate("c", now)))
	third := stored(must(second.Rotate("c", now)))
	generations := []Files{issue(first), issue(second), issue(third)}
	for i, holder := range generations {
		for j, peer := range generations {
			assert.True(t, accepts(holder, peer), "generation %d accepts %d", i, j)
		}
	}
	assert.Equal(t, []string{third.ID(), second.ID(), first.ID()}, third.Anchors())

	alone := issue(stored(third.Alone()))
	assert.True(t, accepts(alone, generations[2]))
	assert.True(t, accepts(generations[2], alone))
	assert.False(t, accepts(alone, generations[1]))

	assert.False(t, first.NeedsRotation(5*365*24*time.Hour, now))
	assert.True(t, first.NeedsRotation(time.Hour, now.Add(authorityLifetime-time.Hour)))
}

func TestReplacementOfALostCATrustsButIsNotTrusted(t *testing.T) {
	old := issue(must(NewAuthority("c", nil, now)))
	replacement := must(NewAuthority("c", old[TrustFile], now))
	assert.True(t, accepts(issue(replacement), old))
	assert.False(t, accepts(old, issue(replacement)))
	assert.Equal(t, []string{replacement.ID()}, replacement.Anchors())
}

func TestDamageIsFound(t *testing.T) {
	authority := must(NewAuthority("c", nil, now))
	sound, other := issue(authority), issue(must(NewAuthority("other", nil, now)))
	for _, file := range []string{CertificateFile, KeyFile, TrustFile} {
		for _, content := range [][]byte{nil, []byte("junk"), sound[file][:100], other[file]} {
			damaged := maps.Clone(sound)
			damaged[file] = content
			_, err := ParseLeaf(damaged, now)
			require.Error(t, err, file)
			assert.NotContains(t, err.Error(), "BEGIN")
		}
	}
	_, err := ParseLeaf(sound, now.Add(2*time.Hour))
	require.ErrorContains(t, err, "expired")
	_, err = ParseAuthority(sound, now)
	require.ErrorContains(t, err, "not a valid CA")
}
