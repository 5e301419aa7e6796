package codesweep

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/codestore"
)

// grace lets a client store code before it creates the object that names it, and lets a user delete an object and
// make it again.
const grace = time.Hour

// step is what a sweep does with one Secret.
type step int

const (
	leave step = iota
	markAsUsed
	markAsUnused
	remove
)

// plan takes the keys that the namespace's Ray objects name.
func plan(secret metav1.Object, named sets.Set[string], now time.Time) step {
	key := codestore.KeyOf(secret.GetName())
	if key == "" || secret.GetDeletionTimestamp() != nil {
		return leave
	}

	mark, isMarked := secret.GetAnnotations()[codestore.AnnotationUnusedSince]
	if named.Has(key) {
		if isMarked {
			return markAsUsed
		}
		return leave
	}

	since, err := time.Parse(time.RFC3339, mark)
	if err != nil || since.After(now) {
		return markAsUnused
	}
	if now.Sub(since) < grace {
		return leave
	}
	return remove
}
