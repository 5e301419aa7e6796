package raypoll

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/test/fake"
)

// twoChunks is a package that takes two Secrets.
var twoChunks = bytes.Repeat([]byte("code"), 200<<10)

// testStore is the stored code of the namespace of key.
type testStore struct {
	codestore.Store
	api client.Client
}

func newTestStore() testStore {
	api := fakeclient.NewClientBuilder().Build()
	return testStore{Store: codestore.Store{Reader: api, Writer: api, Namespace: key.Namespace}, api: api}
}

func (s testStore) put(t *testing.T, data []byte) codestore.Ref {
	stored, err := s.Put(t.Context(), data)
	require.NoError(t, err)
	return codestore.ZipRef(stored.Digest)
}

func (s testStore) secondChunk(t *testing.T, ref codestore.Ref) *corev1.Secret {
	chunk := &corev1.Secret{}
	name := client.ObjectKey{Namespace: s.Namespace, Name: "ray-code-" + ref.Digest + "-1"}
	require.NoError(t, s.api.Get(t.Context(), name, chunk))
	return chunk
}

func overLoopback(t *testing.T, head http.Handler) (ray.Client, *httptest.Server) {
	server := httptest.NewServer(head)
	t.Cleanup(server.Close)
	return ray.Client{HTTP: server.Client(), Dashboard: ray.Dashboard{URL: server.URL}}, server
}

func TestProvideUploadsOnlyWhatTheHeadLacks(t *testing.T) {
	store := newTestStore()
	large := store.put(t, twoChunks)
	small := store.put(t, []byte("small"))
	head := newTestHead()
	toHead, _ := overLoopback(t, head)
	code := NewCode(store.api)
	text := fmt.Sprintf("working_dir: %s\npy_modules: [%s, gcs://other.zip]", large.URI(), small.URI())

	for range 2 {
		require.NoError(t, code.Provide(t.Context(), toHead, key.Namespace, text))
	}

	assert.True(t, bytes.Equal(twoChunks, head.jobs.Package(large.Name)))
	assert.Equal(t, "small", string(head.jobs.Package(small.Name)))
	assert.Equal(t, 1, head.count("PUT /api/packages/gcs/"+large.Name))
	assert.Zero(t, head.count("GET /api/packages/gcs/other.zip"))
}

func TestProvideStoresNothingOfAPackageThatIsNotWhole(t *testing.T) {
	spoilers := map[string]func(testStore, *corev1.Secret) error{
		reasons.StoredCodeMissing: func(store testStore, chunk *corev1.Secret) error {
			return store.api.Delete(t.Context(), chunk)
		},
		reasons.StoredCodeDamaged: func(store testStore, chunk *corev1.Secret) error {
			chunk.Data["chunk"][0]++
			return store.api.Update(t.Context(), chunk)
		},
	}
	for reason, spoil := range spoilers {
		store := newTestStore()
		ref := store.put(t, twoChunks)
		require.NoError(t, spoil(store, store.secondChunk(t, ref)))
		head := newTestHead()
		toHead, server := overLoopback(t, head)

		err := NewCode(store.api).Provide(t.Context(), toHead, key.Namespace, ref.URI())
		server.Close() // waits for the handler of the upload

		require.NotNil(t, WhyUnusable(err), "%v", err)
		assert.Equal(t, reason, WhyUnusable(err).Reason)
		assert.Nil(t, head.jobs.Package(ref.Name), reason)
	}
}

func TestProvideReadsOnlyTheGivenNamespace(t *testing.T) {
	store := newTestStore()
	ref := store.put(t, []byte("small"))
	toHead, _ := overLoopback(t, newTestHead())

	err := NewCode(store.api).Provide(t.Context(), toHead, "another", ref.URI())
	assert.ErrorIs(t, err, codestore.ErrMissing)
}

func TestAHeadThatIsDownLeavesCodeUsable(t *testing.T) {
	store := newTestStore()
	ref := store.put(t, []byte("small"))
	for _, answer := range []http.HandlerFunc{unavailable, http.NotFound} {
		toHead, _ := overLoopback(t, answer)
		err := NewCode(store.api).Provide(t.Context(), toHead, key.Namespace, ref.URI())
		require.Error(t, err)
		assert.Nil(t, WhyUnusable(err))
	}
}

func TestHeadsThatStallAnUploadHoldFewTurnsAndNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newTestStore()
		ref := store.put(t, []byte("small"))
		code := NewCode(store.api)
		provide := func(tenant string, head http.Handler) error {
			toHead := ray.Client{HTTP: fake.InMemory(head), Dashboard: dashboard}
			ctx, cancel := context.WithCancel(ray.WithTenant(t.Context(), tenant))
			defer cancel()
			return code.Provide(ctx, toHead, key.Namespace, ref.URI())
		}

		var uploading atomic.Int32
		empty := &fake.Jobs{}
		stalling := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method != http.MethodPut {
				empty.ServeHTTP(w, request)
				return
			}
			uploading.Add(1)
			defer uploading.Add(-1)
			hang(w, request)
		})
		for range 6 {
			go func() { assert.Error(t, provide("ill", stalling)) }()
		}
		pass(0)
		assert.EqualValues(t, 2, uploading.Load())

		began := time.Now()
		require.NoError(t, provide("well", &fake.Jobs{}))
		assert.Zero(t, time.Since(began), "another namespace does not wait")
		require.NoError(t, provide("ill", &fake.Jobs{}))
		assert.LessOrEqual(t, time.Since(began), 15*time.Second, "a neighbour waits for the short turns alone")

		pass(5 * time.Minute)
		assert.Zero(t, uploading.Load())
	})
}

func TestASlowHeadGetsItsCode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newTestStore()
		ref := store.put(t, []byte("small"))
		jobs := &fake.Jobs{}
		slow := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			select {
			case <-request.Context().Done():
			case <-time.After(10 * time.Second):
				jobs.ServeHTTP(w, request)
			}
		})

		toHead := ray.Client{HTTP: fake.InMemory(slow), Dashboard: dashboard}
		require.NoError(t, NewCode(store.api).Provide(t.Context(), toHead, key.Namespace, ref.URI()))
		assert.Equal(t, "small", string(jobs.Package(ref.Name)))
	})
}
