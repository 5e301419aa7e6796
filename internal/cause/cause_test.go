package cause

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLeadingIsTheFirstOfTheHighest(t *testing.T) {
	waiting := New("Waiting", "")
	crashed := New("First", "").Ranked(Crashed)
	alsoCrashed := New("Second", "").Ranked(Crashed)

	assert.Same(t, crashed, Leading(nil, waiting, crashed, alsoCrashed))
	assert.Same(t, waiting, Leading(waiting, nil))
	assert.Nil(t, Leading(nil, nil))
}

func TestRankedLeavesTheOriginalAlone(t *testing.T) {
	original := Newf("Failed", "pod %s ended", "a")
	assert.Equal(t, &Cause{Reason: "Failed", Message: "pod a ended", Rank: NeedsUser}, original.Ranked(NeedsUser))
	assert.Equal(t, Waiting, original.Rank)
}

func TestFromErrorBoundsTheMessage(t *testing.T) {
	long := errors.New(strings.Repeat("a", 5000))
	assert.Equal(t, strings.Repeat("a", 997)+"...", FromError("Failed", long).Message)
}
