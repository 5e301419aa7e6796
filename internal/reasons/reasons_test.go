package reasons

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClassOf(t *testing.T) {
	for class, words := range map[Class][]string{
		"ok":      {"AllPodsReady", "Serving", "Complete", "Scheduled"},
		"waiting": {"", "New", "Starting", "WaitingForHead", "Running", "Deploying", "ShiftingTraffic"},
		"off":     {"Suspending", "Suspended"},
		"broken":  {"Unschedulable", "OOMKilled", "FailedToCreatePod", "AWordOfSomeContainerRuntime"},
	} {
		for _, reason := range words {
			assert.Equal(t, class, ClassOf(reason), reason)
		}
	}
}

func TestClassesGivesACopy(t *testing.T) {
	listed := Classes()
	assert.Equal(t, ClassOK, listed["Serving"])
	listed["Serving"] = ClassBroken
	assert.Equal(t, ClassOK, ClassOf("Serving"))
}

func TestReasonsForWrites(t *testing.T) {
	assert.Equal(t, "CreatedService", Done("Create", "Service"))
	assert.Equal(t, "FailedToCreateService", Refused("Create", "Service"))
	assert.True(t, IsRefusal("FailedToCreateService"))
	assert.False(t, IsRefusal("Failed"))
}
