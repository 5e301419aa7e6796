package client_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/pkg/client/applyconfiguration"
	rayapply "github.com/heliostat/heliostat/pkg/client/applyconfiguration/ray/v1"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned/fake"
	"github.com/heliostat/heliostat/pkg/client/clientset/versioned/scheme"
	"github.com/heliostat/heliostat/pkg/client/decoding"
)

// test/integration runs the everyday calls on both fakes and on a real API server.

// everyKind gives an empty object of each kind in the clientset, so that a new kind is tested too.
func everyKind(t *testing.T) []runtime.Object {
	var objects []runtime.Object
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, err := scheme.Scheme.New(kind)
		require.NoError(t, err)
		if _, hasMetadata := object.(metav1.Object); hasMetadata {
			object.GetObjectKind().SetGroupVersionKind(kind)
			objects = append(objects, object)
		}
	}
	require.GreaterOrEqual(t, len(objects), 5)
	return objects
}

func field(object runtime.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// NewClientset refuses an object with a field that its schema lacks.
func TestTheSchemaHasEveryField(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
		func(text *string, _ randfill.Continue) { *text = "a" },
		func(quantity *resource.Quantity, _ randfill.Continue) { *quantity = resource.MustParse("1Gi") },
		func(port *intstr.IntOrString, _ randfill.Continue) { *port = intstr.FromInt32(1) },
		func(fields *metav1.FieldsV1, _ randfill.Continue) { *fields = metav1.FieldsV1{} },
	)
	converter := applyconfiguration.NewTypeConverter(scheme.Scheme)
	for _, object := range everyKind(t) {
		for _, part := range []string{"ObjectMeta", "Spec", "Status"} {
			filler.Fill(field(object, part).Addr().Interface())
		}
		_, err := converter.ObjectToTyped(object)
		assert.NoError(t, err, "%T", object)
	}
}

func TestCheckKnowsEveryKind(t *testing.T) {
	for _, object := range everyKind(t) {
		assert.NoError(t, decoding.Check(object))

		object.(metav1.Object).SetNamespace("ml")
		object.(metav1.Object).SetName("a")
		field(object, "DecodeError").SetString("it has a wrong type")
		kind := object.GetObjectKind().GroupVersionKind().Kind
		assert.EqualError(t, decoding.Check(object), kind+" ml/a cannot be decoded: it has a wrong type")
	}
	assert.NoError(t, decoding.Check(&metav1.Status{}))
	assert.NoError(t, decoding.Check(nil))
}

func TestTheFakesReportAnUndecodableObject(t *testing.T) {
	damaged := &rayv1.RayJob{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a"}, DecodeError: "why"}
	for _, clients := range []*fake.Clientset{fake.NewClientset(damaged), fake.NewSimpleClientset(damaged)} {
		jobs := clients.RayV1().RayJobs("ml")
		_, err := jobs.Get(t.Context(), "a", metav1.GetOptions{})
		assert.Equal(t, &decoding.Error{Kind: "RayJob", Namespace: "ml", Name: "a", Reason: "why"}, err)

		list, err := jobs.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		assert.Equal(t, []rayv1.RayJob{*damaged}, list.Items)
	}
}

// Applying an empty extract would delete all of the manager's fields.
func TestExtractRefusesAnUndecodableObject(t *testing.T) {
	_, err := rayapply.ExtractRayJob(&rayv1.RayJob{DecodeError: "why"}, "me")
	assert.ErrorContains(t, err, "not decoded whole")
}
