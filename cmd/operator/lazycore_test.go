package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestLazyLoggerKeepsItsFieldsAndItsLevel(t *testing.T) {
	core, lines := observer.New(zap.InfoLevel)
	parent := zap.New(lazy(core)).With(zap.String("a", "1"))
	child := parent.With(zap.String("b", "2"))
	parent.With(zap.String("b", "sibling")).Debug("hidden")
	child.Info("shown", zap.String("c", "3"))

	require.Equal(t, 1, lines.Len())
	assert.Equal(t, map[string]any{"a": "1", "b": "2", "c": "3"}, lines.All()[0].ContextMap())
}
