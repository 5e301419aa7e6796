package codestore

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func newStore() (Store, client.Client) {
	api := fake.NewClientBuilder().Build()
	return Store{Reader: api, Writer: api, Namespace: "ml"}, api
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func readBack(t *testing.T, store Store, digest string) ([]byte, error) {
	reader, err := store.Open(t.Context(), digest)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func chunkOf(t *testing.T, store Store, digest string, index int) *corev1.Secret {
	chunk := &corev1.Secret{}
	require.NoError(t, store.Reader.Get(t.Context(), store.key(nameOfChunk(digest, index)), chunk))
	return chunk
}

func TestPackageComesBackWholeAndIsStoredOnce(t *testing.T) {
	for _, size := range []int{1, chunkSize, chunkSize + 1} {
		store, _ := newStore()
		data := noise(size)
		first, err := store.Put(t.Context(), data)
		require.NoError(t, err)
		second, err := store.Put(t.Context(), data)
		require.NoError(t, err)
		assert.False(t, first.AlreadyThere)
		assert.True(t, second.AlreadyThere)

		read, err := readBack(t, store, first.Digest)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, read), "size %d", size)
	}
}

func TestPackageOverTheLimitIsRefused(t *testing.T) {
	store, _ := newStore()
	_, err := store.Put(t.Context(), make([]byte, MaxSize+1))
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestLostChunkIsMissingUntilThePackageIsPutAgain(t *testing.T) {
	store, api := newStore()
	data := noise(chunkSize + 1)
	stored, err := store.Put(t.Context(), data)
	require.NoError(t, err)
	require.NoError(t, api.Delete(t.Context(), chunkOf(t, store, stored.Digest, 1)))

	_, err = readBack(t, store, stored.Digest)
	assert.ErrorIs(t, err, ErrMissing)
	assert.ErrorIs(t, store.Keep(t.Context(), stored.Digest), ErrMissing)

	_, err = store.Put(t.Context(), data)
	require.NoError(t, err)
	assert.NoError(t, store.Keep(t.Context(), stored.Digest))
}

func TestDamagedPackageIsNeverReadToItsEnd(t *testing.T) {
	damages := map[string]func(*corev1.Secret){
		"other bytes":  func(s *corev1.Secret) { s.Data[chunkKey][0]++ },
		"fewer bytes":  func(s *corev1.Secret) { s.Data[chunkKey] = nil },
		"another type": func(s *corev1.Secret) { s.Type = corev1.SecretTypeOpaque },
		"a huge size":  func(s *corev1.Secret) { s.Annotations[annotationSize] = "99999999999" },
	}
	for name, damage := range damages {
		store, api := newStore()
		stored, err := store.Put(t.Context(), noise(chunkSize+1))
		require.NoError(t, err)
		chunk := chunkOf(t, store, stored.Digest, 0)
		damage(chunk)
		require.NoError(t, api.Update(t.Context(), chunk))

		read, err := readBack(t, store, stored.Digest)
		assert.ErrorIs(t, err, ErrDamaged, name)
		assert.LessOrEqual(t, len(read), chunkSize, name)
	}
}

func TestPutCallsOffADeletion(t *testing.T) {
	store, api := newStore()
	stored, err := store.Put(t.Context(), noise(9))
	require.NoError(t, err)
	chunk := chunkOf(t, store, stored.Digest, 0)
	chunk.Annotations[AnnotationUnusedSince] = "2026-01-01T00:00:00Z"
	require.NoError(t, api.Update(t.Context(), chunk))

	_, err = store.Put(t.Context(), noise(9))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{annotationSize: "9"}, chunkOf(t, store, stored.Digest, 0).Annotations)
}

func TestEnvIsReadOnlyFromSecretsOfItsOwnType(t *testing.T) {
	store, api := newStore()
	name := NewEnvName()
	require.NoError(t, store.PutEnv(t.Context(), name, map[string]string{"TOKEN": "hunter2"}))
	variables, err := store.Env(t.Context(), name)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"TOKEN": "hunter2"}, variables)

	other := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: NewEnvName()}}
	require.NoError(t, api.Create(t.Context(), other))
	_, err = store.Env(t.Context(), other.Name)
	assert.ErrorIs(t, err, ErrDamaged)
	assert.ErrorIs(t, store.Keep(t.Context(), NewEnvName()), ErrMissing)
}

func TestBadEnvIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, variables := range []map[string]string{{"hunter2 x": ""}, {"A": strings.Repeat("hunter2", MaxEnvSize)}} {
		err := CheckEnv(variables)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
