package ray

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fake"
)

func TestUsage(t *testing.T) {
	tests := map[string]struct {
		lines   []string
		want    Usage
		failure string
	}{
		"every resource": {
			lines: []string{"1.5/4.0 CPU", "1.0/2.0 GPU", "2.00GiB/8.00GiB memory", "512B/1.00GiB object_store_memory"},
			want:  Usage{CPUs: 1.5, GPUs: 1, MemoryBytes: 2<<30 + 512},
		},
		"a placement group": {
			lines: []string{"1.0/4.0 CPU (1.0 used of 3.0 reserved in placement groups)"},
			want:  Usage{CPUs: 1},
		},
		"a head without CPUs":   {lines: []string{"0B/8.00GiB memory"}},
		"a custom resource":     {lines: []string{"3.0/4.0 GPU_slots", "1.0/1.0 GPU"}, want: Usage{GPUs: 1}},
		"errors of rounding":    {lines: []string{"-2.2e-16/4.0 CPU"}},
		"a number out of range": {lines: []string{strings.Repeat("9", 400) + "/1.0 CPU"}, failure: "not reported"},
		"no report yet":         {lines: []string{"No cluster status."}, failure: "not reported"},
		"too long an answer":    {lines: []string{strings.Repeat("x", maxAnswer)}, failure: "limit"},
	}
	for name, test := range tests {
		client := Client{HTTP: fake.InMemory(fake.ClusterStatus(test.lines...)), Dashboard: Dashboard{URL: "http://127.0.0.1"}}
		got, err := client.Usage(t.Context())
		assert.Equal(t, test.want, got, name)
		if test.failure == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, test.failure, name)
		}
	}
}
