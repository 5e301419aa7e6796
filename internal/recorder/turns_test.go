package recorder

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneNamespaceCannotTakeAllTurns(t *testing.T) {
	shared := newTurns(namespacesToFill)
	release, err := shared.take(t.Context(), "greedy")
	require.NoError(t, err)

	briefly, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = shared.take(briefly, "greedy")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	_, err = shared.take(t.Context(), "other")
	require.NoError(t, err)

	release()
	_, err = shared.take(t.Context(), "greedy")
	assert.NoError(t, err)
}
