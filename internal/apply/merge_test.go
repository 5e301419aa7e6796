package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) fields {
	var parsed fields
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func TestMerge(t *testing.T) {
	for name, test := range map[string]struct{ applied, wanted, live, want string }{
		"a wanted field is repaired": {
			applied: `a: 1`,
			wanted:  `a: 1`,
			live:    `a: 2`,
			want:    `a: 1`,
		},
		"what others added stays": {
			applied: `m: {a: 1}`,
			wanted:  `m: {a: 2}`,
			live:    `{m: {a: 1, theirs: 1}, other: 1}`,
			want:    `{m: {a: 2, theirs: 1}, other: 1}`,
		},
		"what is no longer wanted goes": {
			applied: `{a: 1, b: 1, m: {c: 1}}`,
			wanted:  `a: 1`,
			live:    `{a: 1, b: 1, m: {c: 1}}`,
			want:    `a: 1`,
		},
		"a map that is no longer wanted keeps what others put in it": {
			applied: `m: {a: 1}`,
			live:    `m: {a: 1, theirs: 1}`,
			want:    `m: {theirs: 1}`,
		},
		"a list is replaced whole": {
			wanted: `rules: [a]`,
			live:   `rules: [a, b]`,
			want:   `rules: [a]`,
		},
		"a selector is replaced whole": {
			wanted: `spec: {selector: {a: x}, podSelector: {a: x}}`,
			live:   `spec: {selector: {a: x, b: x}, podSelector: {b: x}}`,
			want:   `spec: {selector: {a: x}, podSelector: {a: x}}`,
		},
		"a port that moves keeps its node port": {
			applied: `spec: {ports: [{name: web, port: 80}]}`,
			wanted:  `spec: {ports: [{name: web, port: 81}]}`,
			live:    `spec: {ports: [{name: web, port: 80, nodePort: 30000}]}`,
			want:    `spec: {ports: [{name: web, port: 81, nodePort: 30000}]}`,
		},
		"our old port goes, another's stays, and a new one comes last": {
			applied: `spec: {ports: [{name: old, port: 1}]}`,
			wanted:  `spec: {ports: [{name: new, port: 3}]}`,
			live:    `spec: {ports: [{name: old, port: 1}, {name: theirs, port: 2}]}`,
			want:    `spec: {ports: [{name: theirs, port: 2}, {name: new, port: 3}]}`,
		},
		"another's port gives way only if number and protocol clash": {
			wanted: `spec: {ports: [{name: dns, port: 53, protocol: TCP}]}`,
			live:   `spec: {ports: [{name: tcp, port: 53, protocol: TCP}, {name: udp, port: 53, protocol: UDP}]}`,
			want:   `spec: {ports: [{name: udp, port: 53, protocol: UDP}, {name: dns, port: 53, protocol: TCP}]}`,
		},
		"another's listener for one host shares our port": {
			wanted: `spec: {listeners: [{name: http, port: 80}]}`,
			live:   `spec: {listeners: [{name: shop, port: 80, hostname: shop}]}`,
			want:   `spec: {listeners: [{name: shop, port: 80, hostname: shop}, {name: http, port: 80}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := parse(t, test.live)
			merged := merge("", parse(t, test.applied), parse(t, test.wanted), live)
			assert.Equal(t, parse(t, test.want), merged)
			assert.Equal(t, parse(t, test.live), live, "the patch is made against live, so it must not change")
		})
	}
}
