package raycluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// emptyNamespace answers every list with nothing.
type emptyNamespace struct{ client.Reader }

func (emptyNamespace) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return nil
}

func TestAListingIsSharedOnlyWhileItIsFresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listings := newKeyListings(emptyNamespace{})
		asked := time.Now()
		listingAfter := func(pause time.Duration) *keyListing {
			time.Sleep(pause)
			listing, _, err := listings.since(t.Context(), "ns", asked, asked.Add(time.Hour))
			require.NoError(t, err)
			return listing
		}

		first := listingAfter(time.Second)
		assert.Same(t, first, listingAfter(time.Second))
		assert.NotSame(t, first, listingAfter(freshFor))

		time.Sleep(keyListingLifetime + time.Second)
		assert.Zero(t, listings.byNamespace.Len())
	})
}
