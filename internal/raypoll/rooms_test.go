package raypoll

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
)

func TestLongListsShareTheirNamespacesRoom(t *testing.T) {
	var r rooms
	var heads []*deployer
	for range 20 {
		head := &deployer{}
		heads = append(heads, head)
		r.need(head, "crowded", 1<<20)
		r.need(&deployer{}, "modest", 1000)
	}
	assert.Equal(t, 64<<10, r.of("crowded"))
	assert.Equal(t, ray.MostRoom, r.of("modest"))

	for _, head := range heads {
		r.need(head, "crowded", 0)
	}
	assert.Equal(t, ray.MostRoom, r.of("crowded"))
}
