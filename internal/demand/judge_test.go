package demand

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

type (
	wants = ray.Resources
	edits = []fixture.Edit
)

// settled is a cluster whose pods joined an hour ago: a head with 2 CPUs, and by default one worker with 1.
// Nodes[0] and Pods[0] are the head's.
func settled(d ray.Demand, changes ...fixture.Edit) Facts {
	cluster := fixture.Cluster(changes...)
	facts := Facts{Now: now, Cluster: cluster, Status: &rayv1.RayClusterStatus{}, Demands: []ray.Demand{d}}
	for _, group := range rayspec.Groups(&cluster.Spec) {
		for range group.WantedPods() {
			address := fmt.Sprint("127.0.0.", len(facts.Pods)+1)
			facts.Pods = append(facts.Pods, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: group.Name, Labels: map[string]string{rayv1.LabelGroup: group.Name}},
				Status:     corev1.PodStatus{Phase: corev1.PodRunning, PodIP: address},
			})
			node := ray.LiveNode{Address: address, Resources: declaredOffer(group).resources, Labels: group.Labels}
			node.Started = now.Add(-time.Hour)
			facts.Nodes = append(facts.Nodes, node)
		}
	}
	return facts
}

func one(kind ray.DemandKind, resources wants) ray.Demand {
	return ray.Demand{Kind: kind, Count: 1, Name: "M", Job: "j", Bundles: []ray.Bundle{{Resources: resources, Count: 1}}}
}

func task(resources wants) ray.Demand { return one(ray.KindTask, resources) }

func selecting(key, rule string) ray.Demand {
	d := task(wants{"CPU": 1})
	d.Bundles[0].Selector = ray.Labels{key: rule}
	return d
}

func bundles(strategy string, count int, resources wants, more ...ray.Bundle) ray.Demand {
	all := append([]ray.Bundle{{Resources: resources, Count: count}}, more...)
	return ray.Demand{Kind: ray.KindPlacementGroup, Count: 1, Strategy: strategy, Bundles: all}
}

var (
	autoscaler = fixture.Autoscaler("")
	noWorkers  = fixture.Replicas(0)
	emptyHead  = fixture.HeadFlag("num-cpus", "0")
)

func atMost(replicas int32) fixture.Edit {
	return func(c *rayv1.RayCluster) { fixture.Workers(c).MaxReplicas = &replicas }
}

func withGPU(c *rayv1.RayCluster) {
	fixture.WorkerContainer(c).Resources.Limits["nvidia.com/gpu"] = resource.MustParse("1")
}

func suspendedGroup(c *rayv1.RayCluster) { fixture.Workers(c).Suspend = new(true) }

func inZoneA(c *rayv1.RayCluster) { fixture.Workers(c).Labels = map[string]string{"zone": "a"} }

func ownCommand(c *rayv1.RayCluster) {
	fixture.WorkerContainer(c).Command = []string{"ray start $FLAGS"}
}

func ownedBy(kind string) fixture.Edit {
	return func(c *rayv1.RayCluster) { c.OwnerReferences = fixture.ControlledBy(c, kind) }
}

func only(t *testing.T, facts Facts) rayv1.DemandStatus {
	t.Helper()
	demands := Judge(facts).Demands
	require.Len(t, demands, 1)
	return demands[0]
}

func TestVerdicts(t *testing.T) {
	gpu := wants{"GPU": 1}
	cpu := wants{"CPU": 1}
	tests := []struct {
		demand ray.Demand
		edits  edits
		want   string
	}{
		{task(gpu), nil, "NoSuchResource: 1 task wants {GPU: 1}, and no group has a GPU"},
		{task(gpu), edits{autoscaler, noWorkers}, "NoSuchResource: "},
		{task(gpu), edits{withGPU, fixture.WorkerFlag("num-gpus", "0"), noWorkers}, "NoSuchResource: "},
		{task(wants{"disk": 1}), edits{withGPU, noWorkers}, "no group has the resource disk"},
		{task(wants{"accelerator_type:A100": 0.001}), edits{withGPU}, "no group has the resource accelerator_type:A100"},
		{task(cpu), edits{emptyHead, fixture.WorkerFlag("num-cpus", "0")}, "no group has a CPU"},
		{one(ray.KindEntrypoint, gpu), nil, "the entrypoint of job j wants {GPU: 1}"},
		{one(ray.KindReplica, gpu), nil, "1 replica of Serve deployment M wants {GPU: 1}"},

		{task(wants{"CPU": 64}), nil, "LargerThanAnyNode: 1 task wants {CPU: 64}, and no node is that large: " +
			"the largest is the head, with {CPU: 2}"},
		{task(wants{"CPU": 2, "GPU": 1}), edits{withGPU}, "the largest is group small, with {CPU: 1, GPU: 1}"},
		{task(wants{"memory": 100 << 30}), nil, "{memory: 100Gi}, and no node is that large: the largest is the head, with {memory: 4Gi}"},

		{selecting("zone", "b"), edits{inZoneA}, "NoSuchLabels: 1 task wants {CPU: 1} with the labels {zone: b}, and no group"},
		{selecting("zone", "in(b, a)"), edits{inZoneA}, "WaitingForResources: "},
		{selecting("zone", "!a"), edits{inZoneA}, "WaitingForResources: "},
		{selecting("zone", "!in(a,b)"), edits{inZoneA, emptyHead}, "NoSuchLabels: "},

		{task(gpu), edits{withGPU, noWorkers}, "GroupHasNoPods: 1 task wants {GPU: 1}, and group small, which would fit, has no replicas"},
		{task(gpu), edits{withGPU, suspendedGroup, autoscaler}, "group small, which would fit, is suspended"},
		{task(gpu), edits{withGPU, autoscaler, atMost(0)}, "group small, which would fit, has a maxReplicas of 0"},

		{task(cpu), edits{autoscaler, atMost(1)}, "GroupAtMaximum: 1 task wants {CPU: 1}, and group small is at maxReplicas (1)"},
		{task(cpu), edits{autoscaler}, "WaitingForWorkers: 1 task wants {CPU: 1}, and the autoscaler can add workers to group small"},
		{task(cpu), edits{atMost(1)}, "WaitingForResources: 1 task wants {CPU: 1}, and Ray will place that as other work ends"},
		{task(wants{"CPU": 2}), edits{autoscaler, atMost(1)}, "WaitingForResources: "},
		{one(ray.KindEntrypoint, cpu), nil, "WaitingForResources: "},
		{one(ray.KindActor, cpu), nil, "ClusterFull: 1 actor of class M wants {CPU: 1}, and group small is full, with no autoscaler"},
		{one(ray.KindReplica, wants{"CPU": 2}), nil, "ClusterFull: "},

		{bundles("PACK", 3, cpu), nil, "WaitingForResources: 1 placement group wants 3 x {CPU: 1}"},
		{bundles("PACK", 30, wants{"CPU": 0.1}), nil, "WaitingForResources: "},
		{bundles("", 4, cpu), nil, "PlacementGroupTooLarge: 1 placement group wants 4 x {CPU: 1}, " +
			"and at its largest the cluster has room for only 3 x {CPU: 1}"},
		{bundles("", 12, cpu), edits{autoscaler}, "WaitingForWorkers: "},
		{bundles("", 13, cpu), edits{autoscaler}, "room for only 12 x {CPU: 1}"},
		{bundles("", 4, cpu), edits{fixture.Hosts(2)}, "WaitingForResources: "},
		{bundles("", 2, cpu, ray.Bundle{Resources: wants{"CPU": 2}, Count: 1}), nil, "the cluster has only {CPU: 3}"},
		{bundles(ray.StrictSpread, 3, cpu), nil, "(STRICT_SPREAD), and at its largest the cluster has room for only 2 x"},
		{bundles(ray.StrictSpread, 2, cpu, ray.Bundle{Resources: wants{"CPU": 0.5}, Count: 1}), nil, "nodes for only 2 of the 3"},
		{bundles(ray.StrictPack, 3, cpu), nil, "no node can hold all of that: the largest is the head, with {CPU: 2}"},
		{bundles(ray.StrictPack, 2, cpu), nil, "WaitingForResources: "},
		{bundles("PACK", 1, cpu, ray.Bundle{Resources: gpu, Count: 1}), nil, "NoSuchResource: "},
	}
	for i, test := range tests {
		got := only(t, settled(test.demand, test.edits...))
		assert.Contains(t, got.Reason+": "+got.Message, test.want, "row %d", i)
	}
}

func TestWhatTheSpecCannotTellIsNotCalledImpossible(t *testing.T) {
	container := func(edit func(*corev1.Container)) fixture.Edit {
		return func(c *rayv1.RayCluster) { edit(fixture.WorkerContainer(c)) }
	}
	tests := map[string]struct {
		demand ray.Demand
		edit   fixture.Edit
	}{
		"a type of accelerator": {task(wants{"GPU": 1, "accelerator_type:A100": 0.001}), withGPU},
		"an own command":        {task(wants{"CPU": 64, "disk": 1}), ownCommand},
		"a flag for the shell":  {task(wants{"CPU": 64}), fixture.WorkerFlag("num-cpus", "$CPUS")},
		"a label of Ray's":      {selecting("ray.io/market-type", "spot"), withGPU},
		"a file of labels":      {selecting("zone", "b"), fixture.WorkerFlag("labels-file", "/labels")},
		"no limits":             {task(wants{"CPU": 64}), container(func(c *corev1.Container) { c.Resources.Reset() })},
		"a claimed device": {task(wants{"GPU": 1}), container(func(c *corev1.Container) {
			c.Resources.Claims = []corev1.ResourceClaim{{Name: "gpu"}}
		})},
		"an override": {task(wants{"disk": 1}), container(func(c *corev1.Container) {
			c.Env = []corev1.EnvVar{{Name: "RAY_OVERRIDE_RESOURCES"}}
		})},
	}
	for name, test := range tests {
		got := only(t, settled(test.demand, autoscaler, noWorkers, test.edit))
		assert.Equal(t, "WaitingForWorkers", got.Reason, name)
		assert.Contains(t, got.Message, "group small may fit, but its spec does not say so", name)
	}
}

func TestRaysNodesSettleWhatTheSpecLeavesOpen(t *testing.T) {
	facts := settled(task(wants{"GPU": 1}), ownCommand)
	assert.Equal(t, "NoSuchResource", only(t, facts).Reason)

	facts.Nodes[1].Address = "small.c-headless.ns.svc.cluster.local"
	assert.Equal(t, "NoSuchResource", only(t, facts).Reason, "a node that goes by name")

	facts.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionPodsOutdated, Status: metav1.ConditionTrue}}
	assert.Equal(t, "WaitingForResources", only(t, facts).Reason, "the next pod may differ")

	facts = settled(task(wants{"GPU": 1}))
	facts.Nodes[1].Resources["GPU"] = 1
	assert.Equal(t, "WaitingForResources", only(t, facts).Reason, "a GPU that Ray has detected")

	facts = settled(task(wants{"GPU": 1}))
	facts.Nodes = append(facts.Nodes, ray.LiveNode{Address: "127.9.9.9", Resources: wants{"GPU": 1}})
	assert.Equal(t, "WaitingForResources", only(t, facts).Reason, "a node from elsewhere")
}

func TestOnlySoManyDifferentNodesAreCompared(t *testing.T) {
	facts := settled(task(wants{"CPU": 5000}))
	for i := range 1000 {
		facts.Nodes = append(facts.Nodes, ray.LiveNode{Resources: wants{"CPU": 1, fmt.Sprint("node:", i): 1}})
	}
	assert.Equal(t, "LargerThanAnyNode", only(t, facts).Reason)

	for i := range 1000 {
		facts.Nodes[2+i].Resources["CPU"] = float64(i)
	}
	assert.Equal(t, "WaitingForResources", only(t, facts).Reason)
}

func TestWorkersOnTheirWay(t *testing.T) {
	facts := settled(task(wants{"GPU": 1}), withGPU, autoscaler, atMost(1))
	facts.Nodes[1].Started = now.Add(-time.Second)
	assert.Equal(t, "WaitingForWorkers", only(t, facts).Reason, "Ray's summary may be older than the node")
	assert.Equal(t, now.Add(timeToFill-time.Second), Judge(facts).Recheck)

	facts.Nodes = facts.Nodes[:1]
	facts.Pods[1].Status = corev1.PodStatus{Phase: corev1.PodPending}
	facts.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", Reason: "Starting"}}
	assert.Equal(t, "1 task wants {GPU: 1}, and workers of group small are starting", only(t, facts).Message)

	facts.Status.WorkerGroups = []rayv1.WorkerGroupStatus{{GroupName: "small", Reason: "Unschedulable", Message: "no node has a GPU"}}
	assert.Equal(t, "WorkersCannotStart", only(t, facts).Reason)
	assert.Contains(t, only(t, facts).Message, "workers of group small cannot start (Unschedulable): no node has a GPU")
}

func TestOnlyImpossibleDemandsAreReportedAtOnce(t *testing.T) {
	facts := settled(task(wants{"CPU": 1}))
	facts.Demands = append(facts.Demands, task(wants{"GPU": 1}))
	facts.Since = map[string]time.Time{"{CPU: 1}": now, "{GPU: 1}": now}
	assert.Equal(t, "NoSuchResource", only(t, facts).Reason)
	assert.Equal(t, now.Add(patience), Judge(facts).Recheck)

	facts.Cluster.Status.Demands = []rayv1.DemandStatus{{Wants: "{CPU: 1}"}}
	demands := Judge(facts).Demands
	require.Len(t, demands, 2, "status had it before a restart")
	assert.Equal(t, "NoSuchResource", demands[0].Reason)
}

func TestTheWorstDemandsAreKept(t *testing.T) {
	facts := settled(task(wants{"CPU": 1}))
	for i := range 40 {
		facts.Demands = append(facts.Demands, task(wants{"memory": float64(i + 1)}))
	}
	facts.Demands = append(facts.Demands, task(wants{"GPU": 1}))
	demands := Judge(facts).Demands
	assert.Len(t, demands, maxReported)
	assert.Equal(t, "NoSuchResource", demands[0].Reason)
}

func TestCountsAreRounded(t *testing.T) {
	for count, want := range map[int]string{
		1:    "1 task or actor wants",
		9:    "9 tasks or actors want",
		99:   "at least 10 tasks or actors want",
		1234: "at least 1000 tasks or actors want",
	} {
		assert.Equal(t, want, subject(ray.Demand{Count: count}))
	}
}

func TestCuresFitTheOwner(t *testing.T) {
	gpu := task(wants{"GPU": 0.5})
	actor := one(ray.KindActor, wants{"CPU": 1})
	ofJob := ownedBy(rayv1.KindRayJob)
	ofService := ownedBy(rayv1.KindRayService)
	fromPool := fixture.Label(rayv1.LabelPool, "p")
	tests := []struct {
		demand ray.Demand
		edits  edits
		want   string
	}{
		{gpu, nil, "`kubectl ray create workergroup NAME --ray-cluster c -n ns --worker-gpu 1`. Or ask for less in @ray.remote"},
		{gpu, edits{ofJob}, "Submit the job again with such workers (`--worker-gpu 1`, or the job's spec.rayClusterSpec)"},
		{one(ray.KindReplica, wants{"GPU": 1}), edits{ofService},
			"in the service's spec.rayClusterConfig. Or ask for less in the deployment's ray_actor_options."},
		{task(wants{"disk": 1}), nil, "Declare that in the resources of a worker group in the cluster's spec."},
		{gpu, edits{withGPU, suspendedGroup}, "Set suspend to false for group small in the cluster's spec."},
		{actor, nil, "`kubectl ray scale cluster c -n ns --worker-group small --replicas 2`"},
		{actor, edits{atMost(1)}, "--replicas 2 --max-replicas 2`"},
		{actor, edits{atMost(1), autoscaler, ofJob}, "small --max-replicas 2`. That lasts for this attempt of the job."},
		{actor, edits{atMost(1), autoscaler, ofService}, "Raise maxReplicas of group small in the service's spec.rayClusterConfig."},
		{actor, edits{ofJob, fixture.Admitted}, "in the job's spec.rayClusterSpec, and submit the job again."},
		{gpu, edits{ofJob, fromPool}, "such nodes in spec.rayClusterSpec of RayClusterPool p, and submit the job again."},
		{actor, edits{ofJob, fromPool}, "of the job. For later jobs, raise it in spec.rayClusterSpec of RayClusterPool p."},
	}
	for i, test := range tests {
		assert.Contains(t, only(t, settled(test.demand, test.edits...)).Cure, test.want, "row %d", i)
	}
	assert.Empty(t, only(t, settled(task(wants{"CPU": 1}))).Cure)
}
