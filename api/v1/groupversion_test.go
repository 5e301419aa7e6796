package v1

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamesThatGeneratedClientsUse(t *testing.T) {
	assert.Equal(t, "ray.io/v1", SchemeGroupVersion.String())
	assert.Equal(t, "rayclusters.ray.io", Resource("rayclusters").String())
}
