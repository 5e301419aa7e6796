package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

var served = map[string][]string{
	"v1":                           {"Pod", "Service", "ServiceAccount", "Secret", "ConfigMap", "ResourceQuota", "Node"},
	"ray.io/v1":                    {"RayCluster", "RayJob", "RayService", "RayCronJob"},
	"heliostat.ray.io/v1alpha1":    {"RayClusterPool"},
	"batch/v1":                     {"Job"},
	"policy/v1":                    {"PodDisruptionBudget"},
	"discovery.k8s.io/v1":          {"EndpointSlice"},
	"networking.k8s.io/v1":         {"Ingress", "NetworkPolicy"},
	"rbac.authorization.k8s.io/v1": {"Role", "RoleBinding"},
	"gateway.networking.k8s.io/v1": {"Gateway", "HTTPRoute"},
}

func pluralOf(kind string) string {
	if kind == "Gateway" {
		return "gateways"
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return plural.Resource
}

// target is what a request's path names. The parts that it does not reach are empty.
type target struct {
	groupVersion, resource, name, subresource string
	// rest is the path beyond the subresource.
	rest string
}

func targetOf(request *http.Request) target {
	rest := strings.TrimPrefix(request.URL.Path, "/")
	next := func() string {
		part, remainder, _ := strings.Cut(rest, "/")
		rest = remainder
		return part
	}

	var t target
	switch next() {
	case "api":
		t.groupVersion = next()
	case "apis":
		t.groupVersion = next() + "/" + next()
	default:
		return t
	}
	t.resource = next()
	if t.resource == "namespaces" {
		next()
		t.resource = next()
	}
	t.name = next()
	t.subresource = next()
	t.rest = "/" + rest
	return t
}

func (t target) isProxy() bool { return t.subresource == "proxy" }

// pod is the name of the pod that a proxy request is for.
func (t target) pod() string {
	name, _, _ := strings.Cut(t.name, ":")
	return name
}

func respond(code int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(body)}
}

func answer(value any) *http.Response {
	return respond(http.StatusOK, bytes.NewReader(must(json.Marshal(value))))
}

func statusFor(err error) *metav1.Status {
	status := err.(apierrors.APIStatus).Status()
	status.Kind = "Status"
	status.APIVersion = "v1"
	return &status
}

func refuse(err error) *http.Response {
	status := statusFor(err)
	return respond(int(status.Code), bytes.NewReader(must(json.Marshal(status))))
}

// holdBack waits until a watch may tell of a change that was made at that time. An error ends the watch instead.
type holdBack func(made time.Time) error

func noLag(time.Time) error { return nil }

// serve answers for the store as the API server would, in one namespace.
func (s *store) serve(request *http.Request, hold holdBack) *http.Response {
	switch request.URL.Path {
	case "/api":
		return answer(metav1.APIVersions{Versions: []string{"v1"}})
	case "/apis":
		return answer(servedGroups())
	}

	t := targetOf(request)
	kinds := served[t.groupVersion]
	if kinds != nil && t.resource == "" {
		return answer(servedResources(t.groupVersion))
	}
	for _, kind := range kinds {
		if pluralOf(kind) == t.resource {
			return s.serveKind(request, schema.FromAPIVersionAndKind(t.groupVersion, kind), t, hold)
		}
	}
	return refuse(apierrors.NewNotFound(schema.GroupResource{}, request.URL.Path))
}

func servedGroups() metav1.APIGroupList {
	var groups metav1.APIGroupList
	for groupVersion := range served {
		if group, version, named := strings.Cut(groupVersion, "/"); named {
			versions := []metav1.GroupVersionForDiscovery{{GroupVersion: groupVersion, Version: version}}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: group, Versions: versions})
		}
	}
	return groups
}

func servedResources(groupVersion string) metav1.APIResourceList {
	list := metav1.APIResourceList{GroupVersion: groupVersion}
	for _, kind := range served[groupVersion] {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: pluralOf(kind), Kind: kind, Namespaced: kind != "Node"})
	}
	return list
}

func (s *store) serveKind(request *http.Request, kind schema.GroupVersionKind, t target, hold holdBack) *http.Response {
	if request.Method == http.MethodGet && t.name == "" {
		return s.serveList(request, kind, hold)
	}

	o, err := s.serveObject(request, kind, t)
	if err != nil {
		return refuse(err)
	}
	if strings.Contains(request.Header.Get("Accept"), "as=PartialObjectMetadata") {
		return answer(fields{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o.Object["metadata"]})
	}
	return respond(http.StatusOK, bytes.NewReader(o.text()))
}

func (s *store) serveObject(request *http.Request, kind schema.GroupVersionKind, t target) (*object, error) {
	switch request.Method {
	case http.MethodGet:
		return s.get(kind.Kind, t.name)
	case http.MethodPost:
		created := newObject(parse(must(io.ReadAll(request.Body))))
		created.SetGroupVersionKind(kind)
		return s.create(created, metav1.CreateOptions{DryRun: request.URL.Query()["dryRun"]})
	case http.MethodDelete:
		var options metav1.DeleteOptions
		_ = json.NewDecoder(request.Body).Decode(&options)
		return s.remove(kind.Kind, t.name, options)
	}

	update := s.update
	if request.URL.Query().Has("dryRun") {
		update = s.tryUpdate
	}
	return update(kind.Kind, t.name, func(before *object) (fields, error) {
		asked, err := askedFor(request, before)
		if err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprint("the body cannot be applied: ", err))
		}
		if t.subresource != "status" {
			return withStatusOf(before.Object, asked), nil
		}
		metadata := asked["metadata"].(fields)
		lock := fields{"metadata": fields{"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]}}
		return withStatusOf(asked, merged(before.Object, lock)), nil
	})
}

func parse(text []byte) fields {
	var content fields
	err := kjson.Unmarshal(text, &content)
	return must(content, err)
}

// askedFor is the object as a patch or an update would have it.
func askedFor(request *http.Request, before *object) (fields, error) {
	body := must(io.ReadAll(request.Body))
	switch types.PatchType(request.Header.Get("Content-Type")) {
	case types.MergePatchType:
		return merged(before.Object, parse(body)), nil
	case types.JSONPatchType:
		return jsonPatched(before, body)
	}
	return parse(body), nil
}

// jsonPatched has a short cut for the patch of a whole status, which most writes are.
func jsonPatched(before *object, body []byte) (fields, error) {
	var steps []struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	if err := kjson.Unmarshal(body, &steps); err != nil {
		return nil, err
	}
	isLocked := len(steps) == 2 && steps[0].Op == "replace" && steps[0].Path == "/metadata/resourceVersion"
	if isLocked && steps[1].Op == "add" && steps[1].Path == "/status" {
		locked := merged(before.Object, fields{"metadata": fields{"resourceVersion": steps[0].Value}})
		return withStatusOf(fields{"status": steps[1].Value}, locked), nil
	}

	patched, err := must(jsonpatch.DecodePatch(body)).Apply(before.text())
	if err != nil {
		return nil, err
	}
	return parse(patched), nil
}

func withStatusOf(source, content fields) fields {
	content = maps.Clone(content)
	delete(content, "status")
	if status := source["status"]; status != nil {
		content["status"] = status
	}
	return content
}

func (s *store) serveList(request *http.Request, kind schema.GroupVersionKind, hold holdBack) *http.Response {
	query := request.URL.Query()
	selector := must(labels.Parse(query.Get("labelSelector")))
	if query.Has("watch") {
		reader, writer := io.Pipe()
		w := watch{store: s, kind: kind, selector: selector, hold: hold, out: writer}
		go func() {
			w.run(request)
			_ = writer.Close()
		}()
		response := respond(http.StatusOK, nil)
		response.Body = reader
		return response
	}

	found, version := s.list(kind.Kind, selector)
	items := []json.RawMessage{}
	for _, o := range found {
		items = append(items, o.text())
	}
	return answer(fields{
		"apiVersion": kind.GroupVersion().String(),
		"kind":       kind.Kind + "List",
		"metadata":   fields{"resourceVersion": strconv.Itoa(version)},
		"items":      items,
	})
}

type watch struct {
	store    *store
	kind     schema.GroupVersionKind
	selector labels.Selector
	hold     holdBack
	out      io.Writer
}

func (w watch) run(request *http.Request) {
	query := request.URL.Query()
	version, _ := strconv.Atoi(query.Get("resourceVersion"))
	if query.Get("sendInitialEvents") == "true" {
		version = w.sendPresent()
	}

	for {
		changes, more := w.store.since(w.kind.Kind, version)
		for _, c := range changes {
			version = c.version
			event := w.eventFor(c)
			if event == "" {
				continue
			}
			if err := w.hold(c.at); err != nil {
				w.sendError(err)
				return
			}
			w.send(event, c.after)
		}
		select {
		case <-request.Context().Done():
			return
		case <-more:
		}
	}
}

func (w watch) sendPresent() (version int) {
	present, version := w.store.list(w.kind.Kind, w.selector)
	for _, o := range present {
		w.send("ADDED", o)
	}
	mark := newObject(fields{})
	mark.SetGroupVersionKind(w.kind)
	mark.SetResourceVersion(strconv.Itoa(version))
	mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	w.send("BOOKMARK", mark)
	return version
}

// eventFor is empty for a change that the selector hides.
func (w watch) eventFor(c change) string {
	was := c.before != nil && w.selector.Matches(c.before.labels())
	is := !c.gone && w.selector.Matches(c.after.labels())
	switch {
	case was && is:
		return "MODIFIED"
	case is:
		return "ADDED"
	case was:
		return "DELETED"
	}
	return ""
}

func (w watch) sendError(err error) {
	w.send("ERROR", newObject(fieldsOf(statusFor(err))))
}

func (w watch) send(event string, o *object) {
	_, _ = fmt.Fprintf(w.out, `{"type":%q,"object":%s}`, event, o.text())
}
