// Package reasons has the one-word reasons of conditions and events, and the one classification of them that the
// controllers, the doctor and the console share. Users' alerts match these words, so none may change.
package reasons

import (
	"maps"
	"strings"
)

// New is shown for an object that has no status yet.
const New = "New"

// Class says what a reason means for the user.
type Class string

// The classes.
const (
	// ClassOK means that the object does what it should.
	ClassOK Class = "ok"
	// ClassWaiting is the ordinary course of things, which ends by itself.
	ClassWaiting Class = "waiting"
	// ClassOff means that the object is suspended, or on its way there, or was stopped on request.
	ClassOff Class = "off"
	// ClassBroken needs a person's attention.
	ClassBroken Class = "broken"
)

var classes = map[string]Class{
	AllPodsReady:     ClassOK,
	Serving:          ClassOK,
	Complete:         ClassOK,
	Scheduled:        ClassOK,
	JobAlreadyActive: ClassOK,
	MissedSchedule:   ClassOK,
	Filled:           ClassOK,
	AtMaximum:        ClassOK,
	Shrunk:           ClassOK,

	"":                    ClassWaiting,
	New:                   ClassWaiting,
	Starting:              ClassWaiting,
	NotReady:              ClassWaiting,
	WaitingForHead:        ClassWaiting,
	WaitingForCertificate: ClassWaiting,
	Initializing:          ClassWaiting,
	Waiting:               ClassWaiting,
	Running:               ClassWaiting,
	Retrying:              ClassWaiting,
	UploadingCode:         ClassWaiting,
	Submitting:            ClassWaiting,
	WaitingForJobID:       ClassWaiting,
	WaitingForSubmitter:   ClassWaiting,
	CheckingForDisruption: ClassWaiting,
	WaitingForRay:         ClassWaiting,
	Deploying:             ClassWaiting,
	NodeCordoned:          ClassWaiting,
	ShiftingTraffic:       ClassWaiting,
	GroupAtMaximum:        ClassWaiting,
	WaitingForWorkers:     ClassWaiting,
	WaitingForResources:   ClassWaiting,
	Filling:               ClassWaiting,
	WaitingForPool:        ClassWaiting,
	PoolFull:              ClassWaiting,

	Suspending:          ClassOff,
	Suspended:           ClassOff,
	Stopped:             ClassOff,
	SuspendRequested:    ClassOff,
	SuspendInProgress:   ClassOff,
	SuspendComplete:     ClassOff,
	SuspendedRayCronJob: ClassOff,
}

// ClassOf classifies the reason that sums an object up. Any that is not listed is broken, because Kubernetes and
// container runtimes have failures of their own to name.
func ClassOf(reason string) Class {
	if class, listed := classes[reason]; listed {
		return class
	}
	return ClassBroken
}

// Classes gives the whole list, for the console.
func Classes() map[string]Class { return maps.Clone(classes) }

const refusedPrefix = "FailedTo"

// Refused is the reason for a write that the API server has turned down, such as FailedToCreateService.
func Refused[Verb ~string](verb Verb, kind string) string { return refusedPrefix + string(verb) + kind }

// IsRefusal reports whether Refused made a reason.
func IsRefusal(reason string) bool { return strings.HasPrefix(reason, refusedPrefix) }

// Done is the reason for a write that has succeeded, such as CreatedService.
func Done[Verb ~string](verb Verb, kind string) string { return string(verb) + "d" + kind }
