package raycluster

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rediscleanup"
)

const (
	// restPerObject is the pause after a listing, for each object in it. The number of listings that it takes to
	// delete all of a namespace's clusters then does not grow with the number of those clusters.
	restPerObject = 10 * time.Millisecond
	longestRest   = 30 * time.Second
	// freshFor is how long the clusters that have waited for a listing have, to use it. Later it could lack a successor.
	freshFor = 5 * time.Second
	// keyListingLifetime outlasts the longest rest.
	keyListingLifetime = time.Minute
)

// keyListings asks the API server who uses which keys in Redis. The clusters that wait meanwhile share the next answer.
type keyListings struct {
	live        client.Reader
	taking      singleflight.Group
	byNamespace *cache.Expiring
}

type keyListing struct {
	rediscleanup.Listing
	began     time.Time
	ended     time.Time
	restUntil time.Time
}

func newKeyListings(live client.Reader) *keyListings {
	return &keyListings{live: live, byNamespace: cache.NewExpiring()}
}

// since gives a listing that began no earlier than a moment. If it is too soon for a new one, it gives the time at
// which to ask again instead, which is no later than the caller can wait.
func (k *keyListings) since(ctx context.Context, namespace string, moment, atTheLatest time.Time) (*keyListing, time.Time, error) {
	if stored, found := k.byNamespace.Get(namespace); found {
		last := stored.(*keyListing)
		if last.began.After(moment) && time.Since(last.ended) < freshFor {
			return last, time.Time{}, nil
		}
		turn := last.restUntil
		if atTheLatest.Before(turn) {
			turn = atTheLatest
		}
		if time.Now().Before(turn) {
			return nil, turn, nil
		}
	}

	taken, err, _ := k.taking.Do(namespace, func() (any, error) { return k.take(ctx, namespace) })
	if err != nil {
		return nil, time.Time{}, err
	}
	listing := taken.(*keyListing)
	if listing.began.Before(moment) {
		return nil, time.Now(), nil // another cluster's listing was already on its way
	}
	return listing, time.Time{}, nil
}

func (k *keyListings) take(ctx context.Context, namespace string) (*keyListing, error) {
	began := time.Now()
	heads, err := listHeads(ctx, k.live, namespace)
	if err != nil {
		return nil, err
	}
	var clusters rayv1.RayClusterList
	if err := k.live.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
		return nil, err
	}

	rest := min(time.Duration(len(heads)+len(clusters.Items))*restPerObject, longestRest)
	listing := &keyListing{
		Listing:   rediscleanup.NewListing(clusters.Items, heads),
		began:     began,
		ended:     time.Now(),
		restUntil: time.Now().Add(rest),
	}
	k.byNamespace.Set(namespace, listing, keyListingLifetime)
	time.AfterFunc(keyListingLifetime, func() { k.freeIfExpired(namespace) })
	return listing, nil
}

// freeIfExpired is needed because the cache frees an entry only when it stores another.
func (k *keyListings) freeIfExpired(namespace string) {
	if _, current := k.byNamespace.Get(namespace); !current {
		k.byNamespace.Delete(namespace)
	}
}

func listHeads(ctx context.Context, live client.Reader, namespace string) ([]metav1.PartialObjectMetadata, error) {
	var heads metav1.PartialObjectMetadataList
	heads.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	onlyHeads := client.MatchingLabels{rayv1.LabelNodeType: rayv1.NodeTypeHead}
	err := live.List(ctx, &heads, client.InNamespace(namespace), onlyHeads)
	return heads.Items, err
}
