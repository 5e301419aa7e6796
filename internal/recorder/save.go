package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/redact"
)

// A cloud charges for each write, so what matters less waits longer.
const (
	detailsDelay = 3 * time.Second
	samplesDelay = time.Minute
)

// maxObjects is a job and its latest clusters.
const maxObjects = 11

// saved tells what the store has.
type saved struct {
	at time.Time
	// milestone changes with whatever must be stored at once.
	milestone string
	details   uint32
	// lastSample stands for all that changes with each pull.
	lastSample string
	// objects names the versions of the objects that are stored.
	objects string
}

// save writes the record if it has changed, and has waited as long as such a change may.
func (r *run) save(ctx context.Context, seen *sight, next *alarm.Alarm) error {
	if !r.schedule.owesLastVisit {
		r.draft.NoteMissedPulls()
	}
	r.hideSecrets()
	current := r.describe()

	var due time.Time
	switch {
	case current.milestone != r.saved.milestone:
		due = seen.now
	case current.details != r.saved.details:
		due = r.saved.at.Add(detailsDelay)
	case current.lastSample != r.saved.lastSample:
		due = r.saved.at.Add(samplesDelay)
	}
	if !due.IsZero() && !next.Await(due, seen.now) {
		if err := r.write(ctx, seen.now); err != nil {
			return err
		}
	}
	return r.saveObjects(ctx, seen)
}

func (r *run) hideSecrets() {
	for _, stream := range r.secrets.masks() {
		r.draft.HideSecrets(stream)
	}
}

func (r *run) describe() saved {
	record := r.draft.Record
	described := saved{}
	described.milestone = fmt.Sprint(record.Outcome, record.AttemptCount, record.Closed, record.Deleted.IsZero(),
		r.schedule.snapshot, r.schedule.ending)

	if len(record.Usage) > 0 {
		described.lastSample = record.Usage[len(record.Usage)-1].Time.String()
	}
	record.Attempts = slices.Clone(record.Attempts)
	for i := range record.Attempts {
		if state := record.Attempts[i].Ray; state != nil {
			described.lastSample += fmt.Sprint(state.Pulled, state.Tasks)
			record.Attempts[i].Ray = &history.RayState{Session: state.Session, Cuts: state.Cuts}
		}
	}
	record.Usage = nil
	record.Updated = time.Time{}
	encoded, _ := json.Marshal(record) // an error shows when the record is written
	described.details = crc32.ChecksumIEEE(encoded)
	return described
}

func (r *run) write(ctx context.Context, now time.Time) error {
	r.hideSecrets()
	current := r.describe()
	current.at = r.saved.at
	current.objects = r.saved.objects
	if current == r.saved {
		return nil
	}

	r.draft.Updated = now.UTC()
	if err := r.Store.Put(ctx, r.draft.Record); err != nil {
		return err
	}
	current.at = now
	r.saved = current

	for len(r.draft.Dropped) > 0 {
		if err := r.Store.DeleteAttempt(ctx, historystore.Attempt{Key: r.key(), Number: r.draft.Dropped[0]}); err != nil {
			return err
		}
		r.draft.Dropped = r.draft.Dropped[1:]
	}
	return nil
}

// saveObjects stores them at each change of a spec and at each milestone, and so not at each change of status.
func (r *run) saveObjects(ctx context.Context, seen *sight) error {
	objects := r.objectsAround(ctx, seen)
	versions := fmt.Sprint(r.saved.milestone, r.secrets.isComplete)
	for _, object := range objects {
		versions += fmt.Sprint(" ", object.GetUID(), object.GetGeneration())
	}
	if len(objects) == 0 || versions == r.saved.objects {
		return nil
	}

	stored, err := r.Store.Objects(ctx, r.key())
	if err != nil && !errors.Is(err, historystore.ErrNotFound) {
		return err
	}
	for _, object := range objects {
		if stored.Items, err = r.withObject(stored.Items, object); err != nil {
			return err
		}
	}
	if err := r.Store.PutObjects(ctx, r.key(), stored); err != nil {
		return err
	}
	r.saved.objects = versions
	return nil
}

// withObject keeps the subject first.
func (r *run) withObject(items []json.RawMessage, object client.Object) ([]json.RawMessage, error) {
	redacted, err := redact.Object(object)
	if err != nil {
		return nil, err
	}
	encoded, err := redacted.JSON(r.secrets.hide)
	if err != nil {
		return nil, err
	}

	at := slices.IndexFunc(items, func(item json.RawMessage) bool {
		var stored metav1.PartialObjectMetadata
		return json.Unmarshal(item, &stored) == nil && stored.UID == object.GetUID()
	})
	if at >= 0 {
		items[at] = encoded
		return items, nil
	}
	if len(items) == maxObjects {
		items = slices.Delete(items, 1, 2)
		r.draft.SetCut("objects", "Only the latest 10 RayClusters are kept.")
	}
	return append(items, encoded), nil
}
