package simulation

import (
	"bytes"
	"context"
	"flag"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/released"
)

// replay is a recording that has been put back, with its UIDs, generations and times, for today's operator to run on.
type replay struct {
	*driver.Driver
	recording *released.Recording
	// objects are the recording's.
	objects []*object
	store   *store
	world   *released.World
	// rules are the chart's. A request that they do not allow fails the test.
	rules []rbacv1.PolicyRule

	mutex     sync.Mutex
	rayWrites []rayWrite
}

// rayWrite is a request of the operator's to a head, other than a GET.
type rayWrite struct{ pod, path, body string }

// serveRecordedKinds adds the kinds that only the recordings have, until a test that is not parallel ends.
func serveRecordedKinds(t *testing.T) {
	usual := served
	t.Cleanup(func() { served = usual })

	served = maps.Clone(usual)
	served["v1"] = slices.Concat(usual["v1"], []string{"PersistentVolumeClaim"})
	served["cert-manager.io/v1"] = []string{"Certificate", "Issuer"}
}

func restore(t *testing.T, recording *released.Recording) *replay {
	r := &replay{recording: recording, rules: chartRules(t)}
	r.store = newStore(func(change) {})
	for _, o := range recording.Objects {
		r.objects = append(r.objects, newObject(o.Object))
		r.store.commit(change{after: successor(o.Object)})
	}

	admin, err := driver.NewClient(connect(func(request *http.Request) (*http.Response, error) {
		return r.store.serve(request, noLag), nil
	}))
	require.NoError(t, err)
	r.Driver = &driver.Driver{
		T:         t,
		Client:    admin,
		Namespace: recording.Namespace,
		Name:      r.recordedOfKind(rayv1.KindRayCluster)[0].GetName(),
		Patience:  20 * time.Minute,
	}
	r.world = &released.World{Client: admin, Namespace: recording.Namespace, JobDuration: time.Minute}
	r.world.RestoreHeads(recording)
	return r
}

func chartRules(t *testing.T) []rbacv1.PolicyRule {
	var all []rbacv1.PolicyRule
	for _, file := range []string{"rules.yaml", "proxy-rules.yaml", "node-rules.yaml"} {
		text, err := os.ReadFile("../../charts/heliostat-operator/files/" + file)
		require.NoError(t, err)
		var rules []rbacv1.PolicyRule
		require.NoError(t, yaml.UnmarshalStrict(text, &rules))
		all = append(all, rules...)
	}
	return all
}

// start runs today's operator, and the rest of Kubernetes around it.
func (r *replay) start() (stop func()) {
	// Through the API server's proxy, a head is found by its pod's name.
	flags := []string{
		"--use-kubernetes-proxy", "--enable-leader-election=false", "--metrics-addr=0", "--health-probe-bind-address=0",
	}
	noEnvironment := func(string) string { return "" }
	cfg, err := config.Load(flag.NewFlagSet("operator", flag.ContinueOnError), append(flags, r.recording.Flags...), noEnvironment)
	require.NoError(r.T, err)
	cfg.Nameservers = []netip.Addr{netip.MustParseAddr(released.Nameserver)}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.runWorld(ctx) })
	running.Go(func() { assert.NoError(r.T, operator.Run(ctx, connect(r.carry), cfg)) })
	return func() {
		cancel()
		running.Wait()
		time.Sleep(time.Hour) // for whatever is still on a timer
	}
}

// runWorld takes a step a second after each change, and now and then for the sake of the jobs that end.
func (r *replay) runWorld(ctx context.Context) {
	for ctx.Err() == nil {
		_, changed := r.store.since(anyKind, 0)
		collectGarbage(r.store)
		r.world.Step(ctx)
		select {
		case <-changed:
		case <-time.After(30 * time.Second):
		}
		time.Sleep(time.Second)
	}
}

// carry stands between the operator and everything else.
func (r *replay) carry(request *http.Request) (*http.Response, error) {
	if needed, isResource := ruleFor(request); isResource {
		allowed, _ := rbacvalidation.Covers(r.rules, []rbacv1.PolicyRule{needed})
		assert.True(r.T, allowed, "the chart does not allow %s %s", request.Method, request.URL.Path)
	}
	if t := targetOf(request); t.isProxy() {
		return r.askRay(request, t.pod(), t.rest), nil
	}
	if strings.HasPrefix(request.URL.Path, "/apis/events.k8s.io/") {
		return refuse(apierrors.NewBadRequest("events are not kept")), nil
	}
	return r.store.serve(request, noLag), nil
}

// ruleFor is the right that a request takes. Discovery and questions about one's own rights take none.
func ruleFor(request *http.Request) (rule rbacv1.PolicyRule, isResource bool) {
	verbs := map[string]string{"GET": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
	verb := verbs[request.Method]
	t := targetOf(request)
	if t.resource == "" || strings.HasPrefix(t.resource, "selfsubject") {
		return rbacv1.PolicyRule{}, false
	}
	if request.URL.Query().Has("watch") {
		verb = "watch"
	} else if verb == "get" && t.name == "" {
		verb = "list"
	}
	group := schema.FromAPIVersionAndKind(t.groupVersion, "").Group
	resource := path.Join(t.resource, t.subresource)
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{verb}}, true
}

func (r *replay) askRay(request *http.Request, pod, path string) *http.Response {
	head := r.world.Head(pod)
	if head == nil {
		return refuse(apierrors.NewServiceUnavailable("the pod " + pod + " is not running"))
	}
	request = request.Clone(request.Context())
	request.URL.Path = path

	if request.Method != http.MethodGet && request.Body != nil {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.mutex.Lock()
		r.rayWrites = append(r.rayWrites, rayWrite{pod: pod, path: path, body: string(body)})
		r.mutex.Unlock()
	}

	recorder := httptest.NewRecorder()
	head.ServeHTTP(recorder, request)
	return recorder.Result()
}

func (r *replay) writesToRay() []rayWrite {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.rayWrites)
}

// recorded gives an object as it was recorded, or nil if it was made since.
func (r *replay) recorded(o *object) *object { return r.recordedWithUID(o.GetUID()) }

func (r *replay) recordedWithUID(uid types.UID) *object {
	for _, o := range r.objects {
		if o.GetUID() == uid {
			return o
		}
	}
	return nil
}

func (r *replay) recordedOfKind(kind string) []*object {
	return slices.DeleteFunc(slices.Clone(r.objects), func(o *object) bool { return o.GetKind() != kind })
}

// belongsTo reports whether a recorded object is the RayCluster of that name, or descends from it.
func (r *replay) belongsTo(o *object, cluster string) bool {
	if o.GetKind() == rayv1.KindRayCluster {
		return o.GetName() == cluster
	}
	for _, reference := range o.GetOwnerReferences() {
		if owner := r.recordedWithUID(reference.UID); owner != nil && r.belongsTo(owner, cluster) {
			return true
		}
	}
	return false
}
