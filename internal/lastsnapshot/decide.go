package lastsnapshot

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
)

// Facts is what the wait depends on, for a cluster whose pods are to go.
type Facts struct {
	Now     time.Time
	Cluster *rayv1.RayCluster
	// Ordered is the stored time of the cluster's deletion or suspension. It is zero if the pods go for another reason.
	Ordered time.Time
	// Noticed is when this process first saw that the pods are to go.
	Noticed time.Time
}

// Action is the operator's next step.
type Action string

// The actions.
const (
	// Request stores a new request, and waits.
	Request Action = "Request"
	// Wait waits for the answer.
	Wait Action = "Wait"
	// Proceed lets the pods go, since the snapshot is taken or none is needed.
	Proceed Action = "Proceed"
	// GiveUp lets them go without it.
	GiveUp Action = "GiveUp"
)

// Decision is an action, and the end of the wait.
type Decision struct {
	Action   Action
	Deadline time.Time
}

// Decide counts Patience from the earliest time that it knows. Whoever may edit the cluster can change the
// request, so that can shorten the wait and never lengthen it.
func Decide(f Facts) Decision {
	if !IsRecorded(f.Cluster) {
		return Decision{Action: Proceed}
	}

	asked, isValid := f.requestTime()
	_, isOpen := Wanted(f.Cluster)
	if isValid && !isOpen {
		return Decision{Action: Proceed}
	}

	var began alarm.Alarm
	began.At(f.Ordered)
	began.At(f.Noticed)
	began.At(asked)
	deadline := began.Next.Add(Patience)
	switch {
	case !f.Now.Before(deadline):
		return Decision{Action: GiveUp}
	case isValid:
		return Decision{Action: Wait, Deadline: deadline}
	}
	return Decision{Action: Request, Deadline: deadline}
}

// requestTime is zero for a request that is missing, malformed, in the future, or left over from an earlier wait.
func (f Facts) requestTime() (asked time.Time, isValid bool) {
	asked, err := time.Parse(time.RFC3339Nano, f.Cluster.Annotations[AnnotationWanted])
	isLeftOver := asked.Add(Patience).Before(f.Ordered)
	if err != nil || asked.After(f.Now) || isLeftOver {
		return time.Time{}, false
	}
	return asked, true
}
