package raypoll

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
)

func TestOnlyALongLogEarnsARest(t *testing.T) {
	assert.Zero(t, restAfter("a slow head's short log", 10*time.Second))
	assert.Equal(t, 90*time.Second, restAfter(strings.Repeat("x", ray.MaxLogTail), 10*time.Second))
}
