package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// crdPatience allows for CRDs that were applied together with the operator, and are not published yet.
const crdPatience = 20 * time.Second

// remindAfter is how often a waiting operator says why it waits.
const remindAfter = time.Minute

const checkAtOnce = true

var ownKinds = []reflect.Type{
	reflect.TypeFor[rayv1.RayCluster](),
	reflect.TypeFor[rayv1.RayJob](),
	reflect.TypeFor[rayv1.RayService](),
	reflect.TypeFor[rayv1.RayCronJob](),
}

// awaitCRDs waits for as long as it takes, because another release or another person may be installing the CRDs.
func awaitCRDs(ctx context.Context, mapper meta.RESTMapper) error {
	var lastLogged time.Time
	return wait.PollUntilContextCancel(ctx, time.Second, checkAtOnce, func(ctx context.Context) (bool, error) {
		err := findKinds(mapper)
		if err != nil && time.Since(lastLogged) > remindAfter {
			lastLogged = time.Now()
			log.FromContext(ctx).Info("Waiting for the ray.io CRDs, which the chart or config/crd installs", "reason", err.Error())
		}
		return err == nil, nil
	})
}

func findKinds(mapper meta.RESTMapper) error {
	for _, kind := range ownKinds {
		name := rayv1.GroupVersion.WithKind(kind.Name())
		if _, err := mapper.RESTMapping(name.GroupKind(), name.Version); err != nil {
			return err
		}
	}
	return nil
}

type fieldSchema struct {
	Properties map[string]*fieldSchema `json:"properties"`
	Items      *fieldSchema            `json:"items"`
}

// checkCRDs refuses CRDs that lack a field of this release: the API server would silently drop it, from specs and
// from the status that the controllers rely on. It reads the published OpenAPI document, which needs no permission.
func checkCRDs(ctx context.Context, server rest.Interface) error {
	var missing []string
	var unreadable error
	_ = wait.PollUntilContextTimeout(ctx, time.Second, crdPatience, checkAtOnce, func(ctx context.Context) (bool, error) {
		found, err := missingFields(ctx, server)
		unreadable = err
		// A read that fails, as the last one may at the deadline, leaves the earlier answer standing.
		if err == nil {
			missing = found
		}
		return len(missing) == 0, nil
	})

	if len(missing) > 0 {
		return fmt.Errorf("the ray.io CRDs are older than this release, or KubeRay's. They lack %d fields, such as %s: "+
			"run `kubectl apply --server-side --force-conflicts -f config/crd`, or install the chart with crds.manage=always",
			len(missing), missing[0])
	}
	if unreadable != nil && ctx.Err() == nil {
		log.FromContext(ctx).Info("The CRDs could not be checked", "error", unreadable.Error())
	}
	return nil
}

func missingFields(ctx context.Context, server rest.Interface) ([]string, error) {
	body, err := server.Get().
		AbsPath("/openapi/v3/apis", rayv1.GroupVersion.String()).
		SetHeader("Accept", "application/json").
		Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()

	var document struct {
		Components struct{ Schemas map[string]*fieldSchema }
	}
	if err := json.NewDecoder(body).Decode(&document); err != nil {
		return nil, err
	}

	var missing []string
	for _, kind := range ownKinds {
		// A CRD that has only just been installed is served before it is published.
		if schema, published := document.Components.Schemas["io.ray.v1."+kind.Name()]; published {
			missing = append(missing, lacking(kind.Name(), kind, schema)...)
		}
	}
	return missing, nil
}

var apiPackage = reflect.TypeFor[rayv1.RayCluster]().PkgPath()

// lacking lists the fields of one of our own types that its schema does not have.
func lacking(path string, t reflect.Type, schema *fieldSchema) []string {
	switch {
	case schema == nil:
		return []string{path}
	case t.Kind() == reflect.Pointer:
		return lacking(path, t.Elem(), schema)
	case t.Kind() == reflect.Slice:
		return lacking(path+"[]", t.Elem(), schema.Items)
	case t.Kind() != reflect.Struct || t.PkgPath() != apiPackage:
		return nil
	}

	var missing []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}

		if name == "" { // an inline field shares its parent's schema
			missing = append(missing, lacking(path, field.Type, schema)...)
		} else {
			missing = append(missing, lacking(path+"."+name, field.Type, schema.Properties[name])...)
		}
	}
	return missing
}
