package codesweep

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/test/fixture"
)

// world is a namespace with a running sweeper, in a bubble of fake time.
type world struct {
	*testing.T
	api   client.Client
	store codestore.Store
}

func inWorld(t *testing.T, faults interceptor.Funcs, story func(w world)) {
	synctest.Test(t, func(t *testing.T) {
		scheme := runtime.NewScheme()
		require.NoError(t, errors.Join(corev1.AddToScheme(scheme), rayv1.AddToScheme(scheme), poolv1.AddToScheme(scheme)))
		api := fake.NewClientBuilder().WithScheme(scheme).Build()
		faulty := interceptor.NewClient(api, faults)
		go func() { _ = sweeper{Writer: faulty, Live: faulty, Watched: []string{""}}.Start(t.Context()) }()
		synctest.Wait()
		story(world{T: t, api: api, store: codestore.Store{Reader: api, Writer: api, Namespace: "ml"}})
	})
}

func (w world) put(code string) string {
	stored, err := w.store.Put(w.Context(), []byte(code))
	require.NoError(w, err)
	return codestore.ZipRef(stored.Digest).URI()
}

func (w world) secretsAfter(wait time.Duration) []corev1.Secret {
	time.Sleep(wait)
	synctest.Wait()
	var secrets corev1.SecretList
	require.NoError(w, w.api.List(w.Context(), &secrets))
	return secrets.Items
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "ml", Name: name} }

func TestCodeGoesAnHourAfterTheLastObjectThatNamesIt(t *testing.T) {
	inWorld(t, interceptor.Funcs{}, func(w world) {
		env := codestore.NewEnvName()
		require.NoError(w, w.store.PutEnv(w.Context(), env, map[string]string{"A": "b"}))
		cluster := &rayv1.RayCluster{ObjectMeta: named("c")}
		cluster.Annotations = map[string]string{"any": env}
		objects := []client.Object{
			cluster,
			&rayv1.RayJob{ObjectMeta: named("j"), Spec: rayv1.RayJobSpec{RuntimeEnvYAML: w.put("job")}},
			&rayv1.RayService{ObjectMeta: named("s"), Spec: rayv1.RayServiceSpec{ServeConfigV2: w.put("service")}},
			&rayv1.RayCronJob{
				ObjectMeta: named("n"),
				Spec:       rayv1.RayCronJobSpec{JobTemplate: rayv1.RayJobSpec{RuntimeEnvYAML: w.put("nightly")}},
			},
		}
		for _, object := range objects {
			require.NoError(w, w.api.Create(w.Context(), object))
		}
		before := w.secretsAfter(0)
		require.Len(w, before, 4)
		assert.Equal(w, before, w.secretsAfter(3*grace), "what is in use is never written to")

		for _, object := range objects {
			require.NoError(w, w.api.Delete(w.Context(), object))
		}
		assert.Len(w, w.secretsAfter(grace), 4)
		assert.Empty(w, w.secretsAfter(interval))
	})
}

func TestAnEmptyPoolKeepsTheVariablesThatItsTemplateNames(t *testing.T) {
	inWorld(t, interceptor.Funcs{}, func(w world) {
		env := codestore.NewEnvName()
		require.NoError(w, w.store.PutEnv(w.Context(), env, map[string]string{"A": "b"}))
		pool := fixture.Pool(0, fixture.EnvFromSecret(env))
		pool.ObjectMeta = named("p")
		require.NoError(w, w.api.Create(w.Context(), pool))
		assert.Len(w, w.secretsAfter(3*grace), 1)

		require.NoError(w, w.api.Delete(w.Context(), pool))
		assert.Empty(w, w.secretsAfter(grace+interval))
	})
}

func TestCodeGoesWhereThePoolsCRDIsMissing(t *testing.T) {
	lacking := func(ctx context.Context, api client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		if kind := list.GetObjectKind().GroupVersionKind(); kind.Group == poolv1.GroupVersion.Group {
			return &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
		}
		return api.List(ctx, list, options...)
	}
	inWorld(t, interceptor.Funcs{List: lacking}, func(w world) {
		w.put("job")
		assert.Empty(w, w.secretsAfter(grace+interval))
	})
}

func TestNamingCodeAgainStartsItsHourAnew(t *testing.T) {
	inWorld(t, interceptor.Funcs{}, func(w world) {
		job := &rayv1.RayJob{ObjectMeta: named("j"), Spec: rayv1.RayJobSpec{RuntimeEnvYAML: w.put("job")}}
		w.secretsAfter(grace - interval)
		require.NoError(w, w.api.Create(w.Context(), job))
		w.secretsAfter(interval)
		require.NoError(w, w.api.Delete(w.Context(), job))
		assert.Len(w, w.secretsAfter(grace), 1)
	})
}

func TestObjectOfAnotherNamespaceKeepsNothing(t *testing.T) {
	inWorld(t, interceptor.Funcs{}, func(w world) {
		job := &rayv1.RayJob{ObjectMeta: named("j"), Spec: rayv1.RayJobSpec{RuntimeEnvYAML: w.put("job")}}
		job.Namespace = "other"
		require.NoError(w, w.api.Create(w.Context(), job))
		assert.Empty(w, w.secretsAfter(grace+interval))
	})
}

func TestSecretThatOnlyHasTheLabelIsLeft(t *testing.T) {
	inWorld(t, interceptor.Funcs{}, func(w world) {
		secret := &corev1.Secret{ObjectMeta: named("mine")}
		secret.Labels = map[string]string{codestore.Label: "code"}
		require.NoError(w, w.api.Create(w.Context(), secret))
		assert.Len(w, w.secretsAfter(3*grace), 1)
	})
}

func TestNothingGoesWhileObjectsCannotBeRead(t *testing.T) {
	failing := func(ctx context.Context, api client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		if list.GetObjectKind().GroupVersionKind().Kind == "RayServiceList" {
			return errors.New("etcd is down")
		}
		return api.List(ctx, list, options...)
	}
	inWorld(t, interceptor.Funcs{List: failing}, func(w world) {
		w.put("service")
		assert.Len(w, w.secretsAfter(3*grace), 1)
	})
}

func TestUploadJustBeforeTheDeletionWins(t *testing.T) {
	racing := func(ctx context.Context, api client.WithWatch, secret client.Object, options ...client.DeleteOption) error {
		_, err := codestore.Store{Reader: api, Writer: api, Namespace: "ml"}.Put(ctx, []byte("job"))
		assert.NoError(t, err)
		return api.Delete(ctx, secret, options...)
	}
	inWorld(t, interceptor.Funcs{Delete: racing}, func(w world) {
		w.put("job")
		secrets := w.secretsAfter(grace + interval)
		require.Len(w, secrets, 1)
		assert.NotContains(w, secrets[0].Annotations, codestore.AnnotationUnusedSince)
	})
}
