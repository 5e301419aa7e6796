package integration

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

const (
	head   = rayv1.NodeTypeHead
	worker = rayv1.NodeTypeWorker
	all    = ""
)

// harness is a namespace with an operator of its own, which has the chart's rules there and nothing else.
type harness struct {
	*driver.Driver
	config *config.Config
	stop   func()

	mutex  sync.Mutex
	writes []string
	// startLog is what the operator logs before its controllers start.
	startLog strings.Builder
	// fault, if set, stands between the operator and the API server.
	fault func(*http.Request, http.RoundTripper) (*http.Response, error)
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	return newSerialHarness(t)
}

// newSerialHarness is for a test that must run before the parallel ones, which install CRDs that all would see.
func newSerialHarness(t *testing.T) *harness {
	h := &harness{Driver: driver.New(t, admin, time.Minute, nil), config: config.Default()}
	h.config.WatchNamespace, h.config.EnableLeaderElection = h.Namespace, false
	h.config.MetricsAddr, h.config.ProbeAddr = "0", "0"
	h.config.IngressOnOpenShift = true // one test installs the Route API, which all would see
	h.grant("rules")
	return h
}

func start(t *testing.T) *harness {
	h := newHarness(t)
	h.startOperator()
	return h
}

// startReady gives a cluster whose pods are all ready.
func startReady(t *testing.T, edits ...fixture.Edit) *harness {
	h := start(t)
	h.CreateCluster(edits...)
	h.settle()
	return h
}

func (h *harness) grant(file string) { h.grantTo(file, h.Namespace) }

func (h *harness) grantTo(file, user string) {
	role := &rbacv1.Role{ObjectMeta: h.Meta("operator-" + file)}
	rules, err := os.ReadFile("../../charts/heliostat-operator/files/" + file + ".yaml")
	require.NoError(h.T, err)
	require.NoError(h.T, yaml.UnmarshalStrict(rules, &role.Rules))
	h.Create(role)
	h.Create(&rbacv1.RoleBinding{
		ObjectMeta: h.Meta(role.Name),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (h *harness) startOperator() {
	connection := rest.CopyConfig(adminREST)
	connection.Impersonate.UserName = h.Namespace
	connection.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			h.mutex.Lock()
			asksAboutRights := strings.HasPrefix(request.URL.Path, "/apis/authorization.k8s.io/")
			if request.Method != http.MethodGet && !asksAboutRights {
				h.writes = append(h.writes, request.Method+" "+request.URL.Path)
			}
			fault := h.fault
			h.mutex.Unlock()
			if fault != nil {
				return fault(request, next)
			}
			return next.RoundTrip(request)
		})
	})
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), funcr.New(h.log, funcr.Options{})))
	done, cfg := make(chan error), *h.config
	go func() { done <- operator.Run(ctx, connection, &cfg) }()
	h.stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(h.T, <-done)
	})
	h.T.Cleanup(h.stop)
}

func (h *harness) log(_, line string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.startLog.WriteString(line + "\n")
}

func (h *harness) logged() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.startLog.String()
}

func (h *harness) inject(fault func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.fault = fault
}

// takeWrites returns the operator's writes since the last call.
func (h *harness) takeWrites() (writes []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	writes, h.writes = h.writes, nil
	return writes
}

// quiet waits until the operator has stopped writing, for longer than it holds a status back.
func (h *harness) quiet() {
	h.T.Helper()
	require.Eventually(h.T, func() bool { return len(h.takeWrites()) == 0 }, h.Patience, 1500*time.Millisecond)
}

var addresses atomic.Int32

func (h *harness) setStatus(pod corev1.Pod, status corev1.PodStatus) {
	before := pod.DeepCopy()
	pod.Status = status
	pod.Status.QOSClass = before.Status.QOSClass
	assert.NoError(h.T, client.IgnoreNotFound(admin.Status().Patch(context.Background(), &pod, client.MergeFrom(before))))
}

func readyStatus() corev1.PodStatus {
	n := addresses.Add(1)
	return corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: fmt.Sprintf("127.1.%d.%d", n/250, n%250+1),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
}

// settle plays the kubelet until the cluster is Ready.
func (h *harness) settle() {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) {
		pods := h.Pods(all)
		for _, pod := range pods {
			if pod.Status.Phase == corev1.PodPending {
				h.setStatus(pod, readyStatus())
				t.Errorf("pod %s has only just started", pod.Name)
			}
		}
		cluster := h.Cluster()
		assert.Equal(t, cluster.Generation, cluster.Status.ObservedGeneration)
		assert.Equal(t, cluster.Status.DesiredWorkerReplicas, cluster.Status.ReadyWorkerReplicas, cluster.Status.Reason)
		assert.Len(t, pods, 1+int(cluster.Status.DesiredWorkerReplicas))
		// The counts can match between two steps of a rolling update.
		if outdated := meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionPodsOutdated); outdated != nil {
			assert.NotEqual(t, "RollingUpdate", outdated.Reason)
		}
	})
	h.AwaitReady()
}

func (h *harness) kill(pod corev1.Pod, reason string, code int32) {
	h.setStatus(pod, corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{
		Name:  pod.Spec.Containers[0].Name,
		State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, ExitCode: code}},
	}}})
}

// hold makes a pod stay Terminating once it is deleted, until the returned function is called.
func (h *harness) hold(pod corev1.Pod) (release func()) {
	h.Update(pod.Name, &pod, func() { pod.Finalizers = []string{"example.com/hold"} })
	return func() { h.Update(pod.Name, &pod, func() { pod.Finalizers = nil }) }
}

func (h *harness) service(name string) *corev1.Service {
	service := &corev1.Service{}
	assert.NoError(h.T, client.IgnoreNotFound(h.Get(name, service)))
	return service
}

func (h *harness) awaitExists(name string, object client.Object) {
	h.T.Helper()
	h.Eventually(func(t *assert.CollectT) { assert.NoError(t, h.Get(name, object)) })
}

// assertUntouched checks that the cluster's pods are still exactly these, once the operator is quiet.
func (h *harness) assertUntouched(pods []corev1.Pod) {
	h.T.Helper()
	h.quiet()
	assert.ElementsMatch(h.T, driver.Names(pods), driver.Names(h.Pods(all)))
}
