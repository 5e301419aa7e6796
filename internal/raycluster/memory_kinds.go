package raycluster

import (
	"reflect"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// absentKinds has the childKinds of which a cluster had no object when they were last listed, and has heard of none
// since. Most clusters have only a Service. A new object shows as soon as its event has woken the cluster.
type absentKinds [len(childKinds)]atomic.Bool

// list calls listKind, unless that would find nothing.
func (a *absentKinds) list(kind int, listKind func() (found int, err error)) error {
	// The mark comes first, so that an event during the listing undoes it.
	if a[kind].Swap(true) {
		return nil
	}
	found, err := listKind()
	if found > 0 || err != nil {
		a[kind].Store(false)
	}
	return err
}

// heardOf takes in an event about any of a cluster's objects.
func (a *absentKinds) heardOf(object client.Object) {
	for i, kind := range childKinds {
		if reflect.TypeOf(kind.object) == reflect.TypeOf(object) {
			a[i].Store(false)
		}
	}
}
