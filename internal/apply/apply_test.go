package apply

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

type edit = func(*corev1.Service)

func service(edits ...edit) *corev1.Service {
	made := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name:            "svc",
			Namespace:       "ns",
			OwnerReferences: []metav1.OwnerReference{{UID: "owner", Controller: new(true)}},
		},
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: map[string]string{"app": "ray"},
			Ports:    []corev1.ServicePort{{Name: "web", Port: 80, TargetPort: intstr.FromInt32(80)}},
		},
	}
	for _, edit := range edits {
		edit(made)
	}
	return made
}

func address(ip string) edit { return func(s *corev1.Service) { s.Spec.ClusterIP = ip } }

func ofType(kind corev1.ServiceType) edit { return func(s *corev1.Service) { s.Spec.Type = kind } }

func onPort(number int32) edit { return func(s *corev1.Service) { s.Spec.Ports[0].Port = number } }

func labelled(key, value string) edit {
	return func(s *corev1.Service) { metav1.SetMetaDataLabel(&s.ObjectMeta, key, value) }
}

// server is a fake API server with at most one Service.
type server struct {
	Applier
	t       *testing.T
	deletes int
	// refusal is the answer to every create, if it is set.
	refusal error
}

func newServer(t *testing.T, existing ...client.Object) *server {
	s := &server{t: t}
	s.Client = fake.NewClientBuilder().WithObjects(existing...).WithInterceptorFuncs(interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
			if s.refusal != nil {
				return s.refusal
			}
			return c.Create(ctx, object, options...)
		},
		Delete: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.DeleteOption) error {
			s.deletes++
			return c.Delete(ctx, object, options...)
		},
	}).Build()
	s.Live = s.Client
	return s
}

func (s *server) apply(edits ...edit) Change {
	_, change, err := s.Apply(s.t.Context(), service(edits...))
	require.NoError(s.t, err)
	return change
}

func (s *server) stored() *corev1.Service {
	stored := &corev1.Service{}
	require.NoError(s.t, s.Live.Get(s.t.Context(), client.ObjectKeyFromObject(service()), stored))
	return stored
}

func (s *server) editByHand(edit edit) {
	stored := s.stored()
	edit(stored)
	require.NoError(s.t, s.Client.Update(s.t.Context(), stored))
}

func TestApplyCreatesOnceAndThenWritesNothing(t *testing.T) {
	s := newServer(t)
	assert.Equal(t, Create, s.apply(labelled("a", "b")))
	created := s.stored()
	// Stored objects carry this record. If its form changes, an upgrade writes to every one of them.
	const record = `{"metadata":{"labels":{"a":"b"}},` +
		`"spec":{"ports":[{"name":"web","port":80,"targetPort":80}],"selector":{"app":"ray"},"type":"ClusterIP"}}`
	assert.Equal(t, record, created.Annotations[rayv1.AnnotationApplied])

	assert.Equal(t, Unchanged, s.apply(labelled("a", "b")))
	assert.Equal(t, created.ResourceVersion, s.stored().ResourceVersion)
}

func TestApplyRepairsItsOwnFieldsAndKeepsOthers(t *testing.T) {
	s := newServer(t)
	s.apply(labelled("old", "1"))
	s.editByHand(onPort(81))
	s.editByHand(labelled("theirs", "1"))

	assert.Equal(t, Update, s.apply(labelled("new", "1")))
	assert.EqualValues(t, 80, s.stored().Spec.Ports[0].Port)
	assert.Equal(t, map[string]string{"new": "1", "theirs": "1"}, s.stored().Labels)
}

func TestApplyLeavesAForeignObjectAlone(t *testing.T) {
	for name, owners := range map[string][]metav1.OwnerReference{
		"no owner":                  nil,
		"another owner":             {{UID: "other", Controller: new(true)}},
		"our owner, not in control": {{UID: "owner"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, service(onPort(81), func(s *corev1.Service) { s.OwnerReferences = owners }))
			before := s.stored()

			found, _, err := s.Apply(t.Context(), service())
			require.ErrorIs(t, err, ErrForeign)
			assert.Equal(t, owners, found.GetOwnerReferences())
			assert.Equal(t, before, s.stored())
		})
	}
}

func TestApplyLooksPastACacheThatLacksTheObject(t *testing.T) {
	s := newServer(t)
	s.apply()
	s.Client = fake.NewClientBuilder().Build()
	assert.Equal(t, Unchanged, s.apply())
}

func TestApplyDoesNotOverwriteANewerObject(t *testing.T) {
	s := newServer(t)
	s.apply()
	stale := s.stored()
	s.editByHand(labelled("theirs", "1"))
	s.Client = interceptor.NewClient(s.Client.(client.WithWatch), interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			stale.DeepCopyInto(into.(*corev1.Service))
			return nil
		},
	})

	_, _, err := s.Apply(t.Context(), service(onPort(81)))
	assert.True(t, apierrors.IsConflict(err), err)
	assert.NoError(t, IgnoreStale(err))
}

func TestAServiceIsReplacedOnlyForAnAddressThatItCannotGetOtherwise(t *testing.T) {
	for name, test := range map[string]struct {
		// before and after are the wanted addresses, and allocated is the one that the Service has between them.
		before, allocated, after string
		deletes                  int
		want                     string
	}{
		"an allocated address stays":  {allocated: "127.0.0.9", want: "127.0.0.9"},
		"a fixed address is given up": {before: "127.0.0.9", allocated: "127.0.0.9", want: "127.0.0.9"},
		"it becomes headless":         {allocated: "127.0.0.9", after: "None", deletes: 1, want: "None"},
		"it stops being headless":     {before: "None", allocated: "None", deletes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.apply(address(test.before))
			s.editByHand(address(test.allocated))

			s.apply(address(test.after))
			assert.Equal(t, test.deletes, s.deletes)
			assert.Equal(t, test.want, s.stored().Spec.ClusterIP)
		})
	}
}

func TestAServiceIsNotDeletedIfItsReplacementWouldBeRefused(t *testing.T) {
	s := newServer(t)
	s.apply(address("None"))
	s.refusal = errors.New("exceeded quota")

	_, _, err := s.Apply(t.Context(), service(ofType(corev1.ServiceTypeNodePort)))
	require.ErrorIs(t, err, s.refusal)
	assert.Equal(t, "None", s.stored().Spec.ClusterIP)
}

func TestDeleteNamesTheVeryObjectAndAcceptsThatItIsGone(t *testing.T) {
	var sent client.DeleteOptions
	applier := Applier{Client: fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Delete: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.DeleteOption) error {
			sent.ApplyOptions(options)
			return c.Delete(ctx, object, options...)
		},
	}).Build()}

	require.NoError(t, applier.Delete(t.Context(), service(func(s *corev1.Service) { s.UID = "first" })))
	assert.EqualValues(t, "first", *sent.Preconditions.UID)
	assert.EqualValues(t, "Background", *sent.PropagationPolicy)
}

func TestFind(t *testing.T) {
	s := newServer(t, service())
	found, err := Find[corev1.Service](t.Context(), s.Get, "ns", "svc")
	require.NoError(t, err)
	assert.Equal(t, "svc", found.Name)

	found, err = Find[corev1.Service](t.Context(), s.Get, "ns", "other")
	require.NoError(t, err)
	assert.Nil(t, found)

	failing := func(context.Context, client.ObjectKey, client.Object) error { return errors.New("asked") }
	_, err = Find[corev1.Service](t.Context(), failing, "ns", "svc")
	require.EqualError(t, err, "asked")
	for _, impossible := range []string{"", "a/b", "a%b"} {
		found, err = Find[corev1.Service](t.Context(), failing, "ns", impossible)
		require.NoError(t, err, impossible)
		assert.Nil(t, found, impossible)
	}
}
