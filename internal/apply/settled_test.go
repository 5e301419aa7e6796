package apply

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func withUID(s *corev1.Service) { s.UID = "service" }

// newSettledServer has a Service that its Applier remembers as needing no write.
func newSettledServer(t *testing.T) *server {
	s := newServer(t)
	s.Applier = NewApplier(s.Client, s.Live)
	assert.Equal(t, Create, s.apply(withUID))
	assert.True(t, s.isSettled(s.stored(), digestOf(service(withUID))))
	return s
}

func TestSettledChildIsStillRepaired(t *testing.T) {
	s := newSettledServer(t)
	assert.Equal(t, Unchanged, s.apply(withUID))

	s.editByHand(onPort(81))
	assert.Equal(t, Update, s.apply(withUID))
	assert.EqualValues(t, 80, s.stored().Spec.Ports[0].Port)

	assert.Equal(t, Unchanged, s.apply(withUID))
	assert.True(t, s.isSettled(s.stored(), digestOf(service(withUID))))
}

func TestNewChildIsCreatedWithNoQuestionFirst(t *testing.T) {
	s := newServer(t)
	s.Live = nil
	_, change, err := s.ApplyNew(t.Context(), service())
	require.NoError(t, err)
	assert.Equal(t, Create, change)
}

func TestNewChildsNamesakeIsFoundPastTheCache(t *testing.T) {
	foreign := service(func(s *corev1.Service) { s.OwnerReferences = nil })
	services := corev1.Resource("services")
	for _, refusal := range []error{apierrors.NewAlreadyExists(services, "svc"), apierrors.NewForbidden(services, "svc", io.EOF)} {
		s := newServer(t)
		s.Live = newServer(t, foreign).Live
		s.refusal = refusal
		_, _, err := s.ApplyNew(t.Context(), service())
		assert.ErrorIs(t, err, ErrForeign)
	}
}

func TestSettledChildFollowsTheSpec(t *testing.T) {
	s := newSettledServer(t)
	assert.Equal(t, Update, s.apply(withUID, onPort(81)))
	assert.Equal(t, Update, s.apply(withUID))
	assert.EqualValues(t, 80, s.stored().Spec.Ports[0].Port)
}
