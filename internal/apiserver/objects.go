package apiserver

import (
	"bytes"
	"context"
	"mime"
	"net/http"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/httpwarning"
	"github.com/heliostat/heliostat/internal/owner"
)

// objectPath has a group and version, a namespace, a plural and a name.
var objectPath = regexp.MustCompile(`^/apis/([^/]+/[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?/?$`)

// target is what a path names. Its name is empty for a collection, and its namespace for all namespaces.
type target struct {
	client.ObjectKey
	plural string
}

// targetOf gives false for any other path, such as a subresource's.
func targetOf(path string) (target, bool) {
	match := objectPath.FindStringSubmatch(path)
	if match == nil {
		return target{}, false
	}
	named := target{ObjectKey: client.ObjectKey{Namespace: match[2], Name: match[4]}, plural: match[3]}
	return named, kindsByPlural[named.plural].GroupVersion().String() == match[1]
}

// rayObjects forwards a call about Ray objects. It keeps a watch going, and completes an object that is written whole.
func (s *server) rayObjects(w http.ResponseWriter, request *http.Request, c *caller) error {
	body, err := readBody(w, request, c)
	if err != nil {
		return err
	}
	replaceBody(request, body)

	named, isKnown := targetOf(request.URL.Path)
	if !isKnown {
		return s.forward(w, request, c)
	}
	if named.Name == "" && isPlainWatch(request) {
		return s.watch(w, request, c)
	}
	if named.Namespace != "" && writesWholeObject(request, body) {
		if err := completeObject(w, request, c, named, body); err != nil {
			return err
		}
	}
	return s.forward(w, request, c)
}

func writesWholeObject(request *http.Request, body []byte) bool {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	switch request.Method {
	case http.MethodPost, http.MethodPut:
		isText := slices.Contains([]string{"", runtime.ContentTypeJSON, runtime.ContentTypeYAML}, mediaType)
		return isText || bytes.Contains(body, []byte(templateField))
	case http.MethodPatch:
		return mediaType == string(types.ApplyYAMLPatchType)
	}
	return false
}

// completeObject gives the request's object its owner, and expands its compute templates.
func completeObject(w http.ResponseWriter, request *http.Request, c *caller, named target, body []byte) error {
	ctx := request.Context()
	object, err := parseObject(request, c, body)
	if err != nil {
		return err
	}

	if request.Method == http.MethodPost {
		err = setOwner(object, c.name)
	} else {
		err = keepOwner(ctx, w, c, named, object)
	}
	if err != nil {
		return err
	}

	// JSON is YAML too, so an apply keeps its type.
	if request.Method != http.MethodPatch {
		if err := expandTemplates(ctx, w, c, named, object); err != nil {
			return err
		}
		request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}

	body, err = encodeObject(object)
	replaceBody(request, body)
	return err
}

// keepOwner gives an update the stored object's owner. If there is no such object, an apply will create it.
func keepOwner(ctx context.Context, w http.ResponseWriter, c *caller, named target, object map[string]any) error {
	stored := &metav1.PartialObjectMetadata{}
	stored.SetGroupVersionKind(kindsByPlural[named.plural])
	err := c.Get(ctx, named.ObjectKey, stored)
	if apierrors.IsNotFound(err) {
		return setOwner(object, c.name)
	}
	if apierrors.IsForbidden(err) {
		return nil // a caller may have the right to write, and not to read
	}
	if err != nil {
		return err
	}

	given, _, _ := unstructured.NestedString(object, "metadata", "annotations", rayv1.AnnotationOwner)
	if given != "" && given != owner.Of(stored) {
		httpwarning.Add(w.Header(), "the annotation %s records who made the object, so its new value is ignored", rayv1.AnnotationOwner)
	}
	return setOwner(object, owner.Of(stored))
}

// setOwner leaves the other annotations as they came, for Kubernetes to judge. An empty name removes the owner.
func setOwner(object map[string]any, name string) error {
	path := []string{"metadata", "annotations", rayv1.AnnotationOwner}
	if name == "" {
		unstructured.RemoveNestedField(object, path...)
		return nil
	}

	if metadata := mappingAt(object, "metadata"); metadata["annotations"] == nil {
		delete(metadata, "annotations") // as YAML, an empty mapping is null
	}
	if err := unstructured.SetNestedField(object, name, path...); err != nil {
		return badRequest("metadata and metadata.annotations must be mappings")
	}
	return nil
}
