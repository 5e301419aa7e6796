package simulation

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

var served = map[string][]string{
	"v1":                           {"Pod", "Service", "ServiceAccount", "Secret", "ConfigMap", "ResourceQuota"},
	"ray.io/v1":                    {"RayCluster", "RayJob", "RayService", "RayCronJob"},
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

var resourcePath = regexp.MustCompile(`^/apis?/((?:[^/]+/)??v1)(?:/namespaces/[^/]+)?(?:/([^/]+)(?:/([^/]+)(/status)?)?)?$`)

func answer(value any, err error) *http.Response {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	if err != nil {
		status := err.(apierrors.APIStatus).Status()
		status.Kind, status.APIVersion, value = "Status", "v1", status
		recorder.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(recorder).Encode(value)
	return recorder.Result()
}

// serve answers for the store as the API server would, in one namespace. lag says how late each watch event is.
func (s *store) serve(request *http.Request, lag func() time.Duration) *http.Response {
	switch request.URL.Path {
	case "/api":
		return answer(metav1.APIVersions{Versions: []string{"v1"}}, nil)
	case "/apis":
		var groups metav1.APIGroupList
		for version := range served {
			if group, _, named := strings.Cut(version, "/"); named {
				groups.Groups = append(groups.Groups, metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: version, Version: "v1"}}})
			}
		}
		return answer(groups, nil)
	}
	if parts := resourcePath.FindStringSubmatch(request.URL.Path); parts != nil && served[parts[1]] != nil {
		resources := metav1.APIResourceList{GroupVersion: parts[1]}
		for _, kind := range served[parts[1]] {
			if pluralOf(kind) == parts[2] {
				return s.serveKind(request, schema.FromAPIVersionAndKind(parts[1], kind), parts[3], parts[4] != "", lag)
			}
			resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: pluralOf(kind), Kind: kind, Namespaced: true})
		}
		if parts[2] == "" {
			return answer(resources, nil)
		}
	}
	return answer(nil, apierrors.NewNotFound(schema.GroupResource{}, request.URL.Path))
}

func (s *store) serveKind(request *http.Request, kind schema.GroupVersionKind, name string, status bool, lag func() time.Duration) *http.Response {
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body)
	}
	query := request.URL.Query()
	selector, _ := labels.Parse(query.Get("labelSelector"))
	switch {
	case query.Get("watch") == "true":
		reader, writer := io.Pipe()
		go func() { _ = writer.CloseWithError(s.watch(request, kind, selector, lag, json.NewEncoder(writer))) }()
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: reader}
	case request.Method == http.MethodGet && name == "":
		items, version := s.list(kind.Kind, selector)
		return answer(map[string]any{
			"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "metadata": map[string]string{"resourceVersion": strconv.Itoa(version)}, "items": items,
		}, nil)
	case request.Method == http.MethodGet:
		return answer(s.get(kind.Kind, name))
	case request.Method == http.MethodPost:
		created := &object{}
		_ = kjson.Unmarshal(body, &created.Object)
		created.SetGroupVersionKind(kind)
		return answer(s.create(created, query.Has("dryRun")))
	case request.Method == http.MethodDelete:
		var options metav1.DeleteOptions
		_ = json.Unmarshal(body, &options)
		return answer(s.remove(kind.Kind, name, options))
	}
	return answer(s.update(kind.Kind, name, status, types.PatchType(request.Header.Get("Content-Type")), body))
}

func (s *store) watch(request *http.Request, kind schema.GroupVersionKind, selector labels.Selector, lag func() time.Duration, out *json.Encoder) error {
	send := func(event string, o *object) { _ = out.Encode(map[string]any{"type": event, "object": o}) }
	version, _ := strconv.Atoi(request.URL.Query().Get("resourceVersion"))
	if request.URL.Query().Get("sendInitialEvents") == "true" {
		var present []*object
		present, version = s.list(kind.Kind, selector)
		for _, o := range present {
			send("ADDED", o)
		}
		mark := &object{}
		mark.SetGroupVersionKind(kind)
		mark.SetResourceVersion(strconv.Itoa(version))
		mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		send("BOOKMARK", mark)
	}
	for {
		changes, more := s.since(version)
		for _, c := range changes {
			selected := func(o *object) bool {
				return o != nil && o.GetKind() == kind.Kind && selector.Matches(labels.Set(o.GetLabels()))
			}
			was, is := selected(c.before), selected(c.after) && !c.gone
			version++
			if !was && !is {
				continue
			}
			time.Sleep(time.Until(c.at.Add(lag())))
			send(map[[2]bool]string{{false, true}: "ADDED", {true, true}: "MODIFIED", {true, false}: "DELETED"}[[2]bool{was, is}], c.after)
		}
		select {
		case <-request.Context().Done():
			return io.EOF
		case <-more:
		}
	}
}
