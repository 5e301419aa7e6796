package optional

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var issuer = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"}

// server answers every list with one error, and notes what it is asked.
type server struct {
	client.Reader
	answer error
	calls  []string
}

func (s *server) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	s.calls = append(s.calls, "list "+list.GetObjectKind().GroupVersionKind().Kind)
	return s.answer
}

func (s *server) watch(_ context.Context, object client.Object) error {
	s.calls = append(s.calls, "watch "+object.GetObjectKind().GroupVersionKind().Kind)
	return nil
}

func TestAKindIsWatchedOnceAfterItAppears(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &server{answer: &meta.NoKindMatchError{}}
		kinds := Kinds{Live: api, Watch: api.watch}
		err := kinds.Require(t.Context(), issuer, "ns")
		require.ErrorIs(t, err, ErrNotInstalled)
		require.EqualError(t, err, "the API cert-manager.io/v1 Issuer is not installed")

		api.answer = nil
		time.Sleep(9 * time.Second)
		require.ErrorIs(t, kinds.Require(t.Context(), issuer, "ns"), ErrNotInstalled)
		time.Sleep(time.Second)
		require.NoError(t, kinds.Require(t.Context(), issuer, "ns"))
		time.Sleep(time.Hour)
		require.NoError(t, kinds.Require(t.Context(), issuer, "ns"))
		assert.Equal(t, []string{"list IssuerList", "list IssuerList", "watch Issuer"}, api.calls)
	})
}

func TestAKindThatMayNotBeListedIsNotWatched(t *testing.T) {
	api := &server{answer: errors.New("forbidden")}
	kinds := Kinds{Live: api, Watch: api.watch}
	require.EqualError(t, kinds.Require(t.Context(), issuer, "ns"), "forbidden")
	assert.Equal(t, []string{"list IssuerList"}, api.calls)
}

func TestConditionOf(t *testing.T) {
	object := map[string]any{"conditions": []any{
		"not a condition",
		map[string]any{"type": "Ready", "status": "False", "message": "no issuer", "observedGeneration": int64(2)},
		map[string]any{"type": "Issuing", "status": "True"},
	}}

	status, message := ConditionOf(object, "Ready", 2, "conditions")
	assert.Equal(t, "False", status)
	assert.Equal(t, "no issuer", message)

	status, _ = ConditionOf(object, "Ready", 3, "conditions")
	assert.Empty(t, status, "the condition is about an earlier generation")
	status, _ = ConditionOf(object, "Issuing", 3, "conditions")
	assert.Equal(t, "True", status, "a condition with no generation counts")
	status, _ = ConditionOf(object, "Ready", 2, "status", "conditions")
	assert.Empty(t, status)
}
