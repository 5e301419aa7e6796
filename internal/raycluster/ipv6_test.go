package raycluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestIPv6AsksNoRestartOfPodsThatGoByIP(t *testing.T) {
	s := scene(nil, pods{pod("h"), pod("w0")})
	s.builder.Config.IPv6 = true
	s.wantedPosture = s.builder.WantedPosture(s.builder.HeadService(), false)
	require.Equal(t, rayv1.PodFQDNRegister, s.wantedPosture.Address)
	assert.Nil(t, s.restartRequired())

	s.cluster.Spec.PodFQDN = &rayv1.PodFQDN{Mode: rayv1.PodFQDNRegister}
	assert.NotNil(t, s.restartRequired())
}
