package admission

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/desired"
)

// ShortLife is the age below which an object that someone else deletes counts as deleted at once.
const ShortLife = 10 * time.Second

// refusalMemory outlasts the longest delay between two tries.
const refusalMemory = 2 * backoff.LongestDelay

// Pause is how long a write that has failed count times in a row is not sent again. It is half of the controllers'
// own delay, so that it holds back only the tries that an event brings forward.
func Pause(count int32) time.Duration {
	return backoff.Doubling(backoff.FirstDelay, backoff.LongestDelay, count) / 2
}

// request is a write. One with other content may well be admitted, so it does not wait.
type request struct {
	objectID
	digest string
}

type refusal struct {
	err   error
	count int32
	until time.Time
}

// paced answers a write that was just refused with the same refusal. Otherwise a refusal whose text differs each
// time would change the status, and so wake the controller for another try.
func (g *Guard) paced(id objectID, content any, write func() error) error {
	key := request{objectID: id, digest: desired.Digest(content)}
	found, _ := g.refusals.Get(key)
	last, _ := found.(refusal)
	if time.Now().Before(last.until) {
		return last.err
	}

	err := write()
	if !IsLasting(err) {
		g.refusals.Delete(key)
		return err
	}
	count := last.count + 1
	g.refusals.Set(key, refusal{err: err, count: count, until: time.Now().Add(Pause(count))}, refusalMemory)
	return err
}

// IsLasting is true for the answers that quotas, policies and webhooks give.
func IsLasting(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || Reason(err) != ""
}

// contentOf leaves out a Secret's data, which is random at each try.
func contentOf(object client.Object) any {
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		return secret.ObjectMeta
	}
	return object
}

// creation is the last one of a name.
type creation struct {
	owner types.UID
	// repeats counts the creations in a row that came soon after the one before.
	repeats int32
	until   time.Time
}

func (g *Guard) lastCreation(id objectID, object client.Object) (creation, bool) {
	found, _ := g.creations.Get(id)
	last, known := found.(creation)
	return last, known && last.owner == ownerOf(object)
}

func (g *Guard) holdBackIfDeletedAtOnce(id objectID, object client.Object) error {
	last, known := g.lastCreation(id, object)
	if known && time.Now().Before(last.until) {
		return DeletedError(id.kind)
	}
	return nil
}

// noteCreation lets an object that is deleted once or twice be made again with no delay.
func (g *Guard) noteCreation(id objectID, object client.Object) {
	next := creation{owner: ownerOf(object)}
	if last, known := g.lastCreation(id, object); known {
		next.repeats = last.repeats + 1
	}

	var delay time.Duration
	if next.repeats > 1 {
		delay = backoff.Doubling(backoff.FirstDelay, backoff.LongestDelay, next.repeats)
	}
	next.until = time.Now().Add(delay)
	g.creations.Set(id, next, ShortLife+2*delay) // the controller's next try can come up to one delay late
}

// Delete tells the operator's own deletions from those that make it wait.
func (g *Guard) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	g.creations.Delete(g.idOf(object))
	return g.Client.Delete(ctx, object, options...)
}

func ownerOf(object client.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}
