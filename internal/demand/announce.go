package demand

import (
	"k8s.io/apimachinery/pkg/runtime"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Recorder takes events. Package events has the one that controllers use.
type Recorder interface {
	Normal(object runtime.Object, reason, message string)
	Warning(object runtime.Object, reason, message string)
}

// Announce records an event if a demand has begun. Only one that needs attention is a warning.
func Announce(events Recorder, object runtime.Object, before, after []rayv1.DemandStatus) {
	begun := Begun(before, after)
	if begun == nil {
		return
	}
	if NeedsAttention(begun.Reason) {
		events.Warning(object, begun.Reason, begun.Message)
		return
	}
	events.Normal(object, begun.Reason, begun.Message)
}
