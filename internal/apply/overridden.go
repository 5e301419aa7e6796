package apply

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/desired"
)

// outcomeMemory only bounds memory. Each look at an object renews it.
const outcomeMemory = time.Hour

// Overridden is the error for a child that exists and is ours, but whose fields admission keeps from being as wanted.
type Overridden struct {
	Kind   string
	Fields []string
}

func (o *Overridden) Error() string { return admission.ChangedError(o.Kind, o.Fields).Error() }

// IsOverridden reports whether an error is an Overridden.
func IsOverridden(err error) bool {
	_, is := errors.AsType[*Overridden](err)
	return is
}

// InSpec reports whether more than labels and annotations differ.
func (o *Overridden) InSpec() bool {
	return slices.ContainsFunc(o.Fields, func(name string) bool { return !strings.HasPrefix(name, "metadata.") })
}

// NewApplier makes the Applier of a controller, which checks what the API server stores.
func NewApplier(cached client.Client, live client.Reader) Applier {
	return Applier{
		Client:   admission.NewGuard(cached, live),
		Live:     live,
		outcomes: cache.NewExpiring(),
		settled:  cache.NewExpiring(),
	}
}

// outcome is a write after which the object still differed from what was wanted.
type outcome struct {
	// version is the resource version that the write left, and digest stands for what was wanted.
	version string
	digest  string
	// overridden is nil if admission only added to the object. The write is then not tried again.
	overridden *Overridden
	count      int32
	retryAt    time.Time
}

func (o outcome) change() Change {
	if o.overridden == nil {
		return Unchanged
	}
	return Update
}

func (o outcome) err() error {
	if o.overridden == nil {
		return nil
	}
	return o.overridden
}

func (a Applier) lastOutcome(uid types.UID) (outcome, bool) {
	if a.outcomes == nil {
		return outcome{}, false
	}
	found, _ := a.outcomes.Get(uid)
	last, known := found.(outcome)
	return last, known
}

// standingOutcome finds the outcome that another write would only repeat.
func (a Applier) standingOutcome(live client.Object, record string) (outcome, bool) {
	last, known := a.lastOutcome(live.GetUID())
	if !known || last.digest != desired.Digest(record) {
		return outcome{}, false
	}
	order, err := resourceversion.CompareResourceVersion(live.GetResourceVersion(), last.version)
	editedSince := err != nil || order > 0
	retryIsDue := last.overridden != nil && !time.Now().Before(last.retryAt)
	if editedSince || retryIsDue {
		return outcome{}, false
	}
	a.outcomes.Set(live.GetUID(), last, outcomeMemory)
	return last, true
}

// checkStored compares the API server's answer to a write with what was wanted. earlier is the object before it.
// It returns the comparison if the two agree.
func (a Applier) checkStored(wanted fields, record string, stored client.Object, earlier types.UID) (*comparison, error) {
	if a.outcomes == nil {
		return nil, nil
	}
	last, _ := a.lastOutcome(earlier)
	a.outcomes.Delete(earlier)

	stored.SetManagedFields(nil) // they cost more to compare than all the rest
	versions, err := compare(wanted, stored)
	if err != nil {
		return nil, err
	}
	// An object that has lost its record would pass for an adopted one, and all that differs for drift.
	if LeftBehind(stored) {
		versions.drift = nil
	}
	merged, err := versions.merged(stored, record)
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(merged, versions.live) {
		return &versions, nil
	}

	next := outcome{version: stored.GetResourceVersion(), digest: desired.Digest(record)}
	if lost := lostFields("", merged, versions.live); len(lost) > 0 {
		next.overridden = &Overridden{Kind: KindOf(stored), Fields: lost}
		next.count = 1
		if last.digest == next.digest {
			next.count += last.count
		}
		next.retryAt = time.Now().Add(admission.Pause(next.count))
	}
	a.outcomes.Set(stored.GetUID(), next, outcomeMemory)
	return nil, next.err()
}

// lostFields names the wanted fields that are not in stored. What was only added to them is no loss.
func lostFields(path string, wanted, stored fields) []string {
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		name := join(path, key)
		if path == "metadata.labels" || path == "metadata.annotations" {
			name = path + "[" + key + "]"
		}

		wantedMap, isMap := wanted[key].(fields)
		narrowed := name == fieldSelector && !reflect.DeepEqual(wanted[key], stored[key])
		switch {
		case narrowed:
			lost = append(lost, name)
		case isMap:
			lost = append(lost, lostFields(name, wantedMap, child(stored, key))...)
		case !contains(stored[key], wanted[key]):
			lost = append(lost, name)
		}
	}
	return lost
}

func contains(stored, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case fields:
		return len(lostFields("item", wanted, asFields(stored))) == 0
	case []any:
		list, _ := stored.([]any)
		for _, item := range wanted {
			if !slices.ContainsFunc(list, func(other any) bool { return contains(other, item) }) {
				return false
			}
		}
		return true
	}
	leftOutAsEmpty := stored == nil && reflect.ValueOf(wanted).IsZero()
	return leftOutAsEmpty || stored == wanted
}
