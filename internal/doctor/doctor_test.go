package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

// world is what the doctor can read.
type world struct {
	objects []client.Object
	// logs are keyed by "pod/container", with "/previous" for the previous run. Any other log is forbidden.
	logs         map[string]string
	listsRefused bool
	// poolError, if it is set, is the answer to any request for a pool.
	poolError error
	// dashboard is nil if Ray is not to be asked.
	dashboard http.Handler
	// kernelKills are by pod. Any other pod cannot be looked into.
	kernelKills map[string]int
	answers     *Answers
}

func with(objects ...client.Object) world { return world{objects: objects} }

func (w world) examine(t *testing.T, object client.Object) Report {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(
		rayv1.AddToScheme(scheme),
		poolv1.AddToScheme(scheme),
		corev1.AddToScheme(scheme),
		networkingv1.AddToScheme(scheme),
		coordinationv1.AddToScheme(scheme),
	))

	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjects(w.objects...)
	builder.WithIndex(&coordinationv1.Lease{}, "metadata.name", func(o client.Object) []string {
		return []string{o.GetName()}
	})
	builder.WithIndex(&corev1.Event{}, "type", func(o client.Object) []string {
		return []string{o.(*corev1.Event).Type}
	})
	builder.WithIndex(&corev1.Event{}, "involvedObject.uid", func(o client.Object) []string {
		return []string{string(o.(*corev1.Event).InvolvedObject.UID)}
	})
	if w.listsRefused {
		builder.WithInterceptorFuncs(interceptor.Funcs{
			List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
				return errors.New("forbidden")
			},
		})
	}
	if w.poolError != nil {
		builder.WithInterceptorFuncs(interceptor.Funcs{Get: w.getAllButPools})
	}
	examiner := Doctor{Client: builder.Build(), Log: w.log, KernelKills: w.countKills, Answers: w.answers, Timeout: 10 * time.Second}
	if w.dashboard != nil {
		examiner.Reach = w.reach
	}
	return examiner.Examine(t.Context(), object)
}

func (w world) log(_ context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
	key := pod.Name + "/" + container
	if previous {
		key += "/previous"
	}
	text, readable := w.logs[key]
	if !readable {
		return "", errors.New("forbidden")
	}
	return text, nil
}

// tree lists a report's nodes, each indented by its depth.
func tree(node *Node) []string {
	lines := []string{fmt.Sprintf("%s %s %s: %s", node.Health, node.Kind, node.Name, node.State)}
	for _, child := range node.Children {
		for _, line := range tree(child) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// found lists a report's findings, each with its log.
func found(report Report) []string {
	var lines []string
	for _, finding := range report.Findings {
		line := fmt.Sprintf("%s in %s: %s", finding.Cause, finding.Where, finding.Problem)
		lines = append(lines, strings.Join(append([]string{line}, finding.Log...), " | "))
	}
	return lines
}

func ago(age time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-age)) }

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name, CreationTimestamp: ago(time.Hour)}
}

func holds(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: "True", Reason: reason, Message: message, LastTransitionTime: ago(time.Hour)}
}

func fails(kind, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: "False", Reason: reason, Message: message}
}

var (
	allReady  = holds("Ready", "AllPodsReady", "")
	starting  = fails("Ready", "Starting", "")
	headReady = holds("HeadPodReady", "HeadPodRunningAndReady", "")
)

// cluster is "c", with a head and one worker in the group "small".
func cluster(conditions ...metav1.Condition) *rayv1.RayCluster {
	c := fixture.Cluster()
	c.ObjectMeta = named("c")
	c.UID = "cluster-uid"
	c.Status.Conditions = conditions
	return c
}

func lease(holder string, renewed time.Duration) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "operator", Name: config.LeaseName},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder,
			RenewTime:      &metav1.MicroTime{Time: ago(renewed).Time},
		},
	}
}

func TestOperator(t *testing.T) {
	fresh := cluster()
	fresh.CreationTimestamp = ago(-time.Hour)
	foreign := cluster()
	foreign.Spec.ManagedBy = new("kueue.x-k8s.io/multikueue")
	const leaseLost = "NoOperator in RayCluster c: No operator holds the lease, so nothing is healed and status may be out of date."

	for name, test := range map[string]struct {
		world   world
		cluster *rayv1.RayCluster
		want    []string
	}{
		"no status and no lease": {
			cluster: cluster(),
			want:    []string{"NoOperator in RayCluster c: No operator has looked at this object."},
		},
		"no status under a running operator": {
			world:   with(lease("a", 0)),
			cluster: cluster(),
			want:    []string{"NotWatched in RayCluster c: An operator runs, but it has never looked at this object."},
		},
		"no right to see leases": {world: world{listsRefused: true}, cluster: cluster(starting)},
		"no status, and no right to see leases": {
			world:   world{listsRefused: true},
			cluster: cluster(),
			want: []string{"NoOperator in RayCluster c: No operator has looked at this object: either none runs, " +
				"or none watches this namespace. Your rights do not show which, so tell whoever runs the operator."},
		},
		"an expired lease":    {world: with(lease("a", time.Hour)), cluster: cluster(starting), want: []string{leaseLost}},
		"a released lease":    {world: with(lease("", 0)), cluster: cluster(starting), want: []string{leaseLost}},
		"a running operator":  {world: with(lease("a", 0)), cluster: cluster(starting)},
		"a new object":        {cluster: fresh},
		"another's to manage": {cluster: foreign},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, found(test.world.examine(t, test.cluster)))
		})
	}
}

func TestWhatCannotBeReadIsListed(t *testing.T) {
	report := world{listsRefused: true}.examine(t, cluster(fails("Ready", "ImagePullBackOff", "no such image")))

	assert.Equal(t, []string{"pods", "network policies"}, report.Unchecked)
	assert.Equal(t, []string{"ImagePull in RayCluster c: no such image"}, found(report))
}
