package admission

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

var forbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))

func secret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "token", Labels: map[string]string{rayv1.LabelCluster: "c"}},
		Data:       map[string][]byte{"token": []byte("hunter2")},
	}
}

// guardBehind has admit stand in for admission. With a deleteErr, every deletion fails.
func guardBehind(admit func(client.Object) error, deleteErr error) (*Guard, client.Client) {
	store := fake.NewClientBuilder().Build()
	admitting := interceptor.NewClient(store, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
			if err := admit(object); err != nil {
				return err
			}
			return c.Create(ctx, object, options...)
		},
		Delete: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.DeleteOption) error {
			if deleteErr != nil {
				return deleteErr
			}
			return c.Delete(ctx, object)
		},
	})
	return NewGuard(admitting, store), store
}

func replaceToken(object client.Object) error {
	object.(*corev1.Secret).Data["token"] = []byte("other")
	return nil
}

func TestAChangedSecretIsDeletedAndNotQuoted(t *testing.T) {
	guard, store := guardBehind(replaceToken, nil)
	err := guard.Create(t.Context(), secret())
	require.ErrorContains(t, err, "data[token] of the Secret")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.Equal(t, "ChangedByAdmission", Reason(errors.New(err.Error())))
	assert.True(t, apierrors.IsNotFound(store.Get(t.Context(), client.ObjectKeyFromObject(secret()), secret())))
}

func TestAnObjectThatCannotBeDeletedIsNamed(t *testing.T) {
	guard, _ := guardBehind(replaceToken, forbidden)
	assert.ErrorContains(t, guard.Create(t.Context(), secret()), "delete Secret token")
}

func TestARefusedWriteWaitsUnlessItIsEdited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := 0
		guard, _ := guardBehind(func(client.Object) error {
			sent++
			return forbidden
		}, nil)
		for range 6000 {
			require.ErrorIs(t, guard.Create(t.Context(), secret()), forbidden)
			time.Sleep(10 * time.Millisecond)
		}
		assert.Equal(t, 9, sent, "in a minute, with pauses that double from 0.25 s to 15 s")

		edited := secret()
		edited.Labels["team"] = "ml"
		require.ErrorIs(t, guard.Create(t.Context(), edited), forbidden)
		assert.Equal(t, 10, sent)
	})
}

func TestOnlyRepeatedDeletionsByOthersDelayACreation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guard, store := guardBehind(func(client.Object) error { return nil }, nil)
		for range 5 {
			require.NoError(t, guard.Create(t.Context(), secret()))
			require.NoError(t, guard.Delete(t.Context(), secret()))
		}
		for range 3 {
			require.NoError(t, guard.Create(t.Context(), secret()))
			require.NoError(t, store.Delete(t.Context(), secret()))
		}
		assert.Equal(t, "DeletedAtOnce", Reason(guard.Create(t.Context(), secret())))

		time.Sleep(time.Second)
		assert.NoError(t, guard.Create(t.Context(), secret()))
	})
}

func TestAPolicyMaySayWhoMadeAnObject(t *testing.T) {
	sent := &rayv1.RayJob{}
	sent.Annotations = map[string]string{rayv1.AnnotationOwner: "ann", rayv1.AnnotationScheduledTime: "noon", "note": "x"}
	assert.Equal(t, []string{"metadata.annotations[ray.io/cronjob-scheduled-timestamp]"}, MarksOf(sent).ChangedIn(&rayv1.RayJob{}))
}
