package raycluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestASlowAPIServerShortensALargeBatchOfCertificates(t *testing.T) {
	s := &snapshot{now: time.Now()}
	s.pods = make([]*corev1.Pod, 4000)
	late := s.now.Add(3 * time.Second)

	assert.True(t, s.hasRoomForCertificate(999, s.now))
	assert.False(t, s.hasRoomForCertificate(1000, s.now))
	assert.True(t, s.hasRoomForCertificate(49, late))
	assert.False(t, s.hasRoomForCertificate(50, late))
}
