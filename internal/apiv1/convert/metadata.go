package convert

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// The label of every object that the v1 API has made. It shows and changes no others.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedBy      = "kuberay-apiserver"
)

const (
	userLabel        = "ray.io/user"
	clusterNameLabel = "ray.io/cluster-name"
	versionLabel     = "ray.io/version"
	environmentLabel = "ray.io/environment"

	createdAnnotation = "ray.io/creation-timestamp"
	updatedAnnotation = "ray.io/update-timestamp"
)

// identity is what clusters, jobs and services all have.
type identity interface {
	GetName() string
	GetNamespace() string
	GetUser() string
}

func (b *builder) metadata(path *field.Path, message identity) metav1.ObjectMeta {
	b.name(path.Child("name"), message.GetName())
	b.namespace(path.Child("namespace"), message.GetNamespace())
	b.require(path.Child("user"), message.GetUser(), "say who the object is for")
	b.check(path.Child("user"), message.GetUser(), content.IsLabelValue)

	return metav1.ObjectMeta{
		Name:      message.GetName(),
		Namespace: b.Namespace,
		Labels: map[string]string{
			ManagedByLabel:     ManagedBy,
			rayv1.LabelAppName: rayv1.AppName,
			userLabel:          message.GetUser(),
		},
		Annotations: map[string]string{},
	}
}

func (b *builder) name(path *field.Path, name string) {
	b.require(path, name, "give it a name")
	b.check(path, name, validation.IsDNS1123Subdomain)
}

func (b *builder) namespace(path *field.Path, namespace string) {
	if namespace != b.Namespace {
		b.refuse(path, "is %s, and the request's is %s: make them the same", quote(namespace), quote(b.Namespace))
	}
}

func (b *builder) annotations(path *field.Path, annotations map[string]string) map[string]string {
	for _, key := range sortedKeys(annotations) {
		if !isAnnotationKey(key) {
			b.refuse(path, "%s is not a valid name for an annotation: write it as in example.com/team", quote(key))
		}
	}
	return maps.Clone(annotations)
}

func isAnnotationKey(key string) bool {
	return len(apivalidation.ValidateAnnotations(map[string]string{key: ""}, nil)) == 0
}

func (b *builder) timestamp() string { return b.Now.UTC().Format(time.RFC3339) }

// timeMessage is nil for no time.
func timeMessage(at *metav1.Time) *timestamppb.Timestamp {
	if at.IsZero() {
		return nil
	}
	return &timestamppb.Timestamp{Seconds: at.Unix()}
}

// without copies a map, less some keys.
func without(entries map[string]string, hidden []string) map[string]string {
	shown := maps.Clone(entries)
	maps.DeleteFunc(shown, func(key, _ string) bool { return slices.Contains(hidden, key) })
	return shown
}
