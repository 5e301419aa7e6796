package rayspec

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRestricts(t *testing.T) {
	for spec, want := range map[string]struct{ ingress, egress bool }{
		`{}`:                                    {},
		`networkPolicy: {}`:                     {ingress: true, egress: true},
		`networkPolicy: {mode: DenyAllIngress}`: {ingress: true},
		`networkPolicy: {mode: DenyAllEgress}`:  {egress: true},
	} {
		ingress, egress := Restricts(parseSpec(t, spec))
		assert.Equal(t, want.ingress, ingress, spec)
		assert.Equal(t, want.egress, egress, spec)
	}
}
