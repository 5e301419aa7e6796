//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

const redisPassword = "two words"

// startRedis returns its address, and a way to list its keys.
func (l lab) startRedis() (address string, keys func() string) {
	pod := &corev1.Pod{ObjectMeta: l.Meta("redis"), Spec: fixture.Group("", 0).Template.Spec}
	pod.Spec.Containers[0].Command = []string{"redis-server", "--save", "", "--requirepass", redisPassword}
	l.Create(pod)
	l.must("", "wait", "--for=condition=Ready", "pod/redis")
	require.NoError(l.T, l.Get("redis", pod))
	return pod.Status.PodIP + ":6379", func() string {
		out, err := l.exec(*pod, "", "env", "REDISCLI_AUTH="+redisPassword, "redis-cli", "keys", "*")
		require.NoError(l.T, err, out)
		return strings.TrimSpace(out)
	}
}

func setEnv(container func(*rayv1.RayCluster) *corev1.Container, value string) fixture.Edit {
	return func(c *rayv1.RayCluster) {
		container(c).Env = append(container(c).Env, corev1.EnvVar{Name: "VERSION", Value: value})
	}
}

func TestActorOutlivesItsHead(t *testing.T) {
	for name, form := range map[string]func(address string) fixture.Edit{
		"options and TLS": func(address string) fixture.Edit {
			return func(c *rayv1.RayCluster) {
				fixture.TLS(c)
				c.Spec.GcsFaultToleranceOptions = &rayv1.GcsFaultToleranceOptions{RedisAddress: address, RedisPassword: &rayv1.RedisCredential{Value: redisPassword}}
			}
		},
		"annotation": func(address string) fixture.Edit {
			return func(c *rayv1.RayCluster) {
				fixture.Annotate(rayv1.AnnotationFaultTolerance, "true")(c)
				fixture.HeadContainer(c).Env = []corev1.EnvVar{{Name: "RAY_REDIS_ADDRESS", Value: address}, {Name: "REDIS_PASSWORD", Value: redisPassword}}
				c.Spec.HeadGroupSpec.RayStartParams["redis-password"] = `"$REDIS_PASSWORD"`
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, nil)
			address, keys := l.startRedis()
			l.CreateCluster(headRunsNoTasks, form(address), fixture.Rolling("1", "0"))
			l.AwaitReady()
			workers := driver.Names(l.Pods(worker))
			count := func(want string) {
				t.Helper()
				assert.Equal(t, []string{want}, l.python(`
@ray.remote(num_cpus=1, name="counter", namespace="test", lifetime="detached", get_if_exists=True)
class Counter:
    n = 0
    def add(self):
        self.n += 1
        return self.n
result(ray.get(Counter.remote().add.remote(), timeout=120))`))
			}
			count("1")
			killed := l.Pods(head)[0]
			l.must("", "delete", "pod", killed.Name, "--grace-period=1")
			second := l.AwaitPods(head, 1, killed)[0]
			l.must("", "wait", "--for=condition=Ready", "--timeout=3m", "pod/"+second.Name)
			count("2")

			t.Log("a rolling update replaces the head too")
			l.Edit(setEnv(fixture.HeadContainer, "2"))
			l.must("", "wait", "--for=condition=Ready", "--timeout=3m", "pod/"+l.AwaitPods(head, 1, second)[0].Name)
			count("3")
			assert.Equal(t, workers, driver.Names(l.Pods(worker)))

			require.NotEmpty(t, keys())
			l.must("", "delete", "raycluster", "c")
			assert.Empty(t, keys())
		})
	}
}

// keepBusy has a 30-second task waiting for every worker, until the returned function is called. That lists what each saw.
func (l lab) keepBusy(tasks int) (finish func() []string) {
	var results []string
	var done sync.WaitGroup
	done.Go(func() {
		results = l.python(fmt.Sprintf(`
@ray.remote(max_retries=0)
def work():
    open("/tmp/working", "w").close()
    time.sleep(30)
    return os.environ.get("VERSION", "0")
seen, running = [], []
while running or not os.path.exists("/tmp/enough"):
    if not os.path.exists("/tmp/enough"):
        running += [work.remote() for _ in range(%d - len(running))]
    ended, running = ray.wait(running)
    try:
        seen += ray.get(ended)
    except Exception as error:
        seen.append(type(error).__name__)
os.remove("/tmp/enough")
result(*seen)`, tasks))
	})
	l.Eventually(func(t *assert.CollectT) {
		workers := l.Pods(worker)
		assert.Len(t, workers, tasks)
		for _, pod := range workers {
			_, err := l.exec(pod, "", "test", "-e", "/tmp/working")
			assert.NoError(t, err)
		}
	})
	return func() []string {
		l.inHead("touch /tmp/enough")
		done.Wait()
		return results
	}
}

func (l lab) evict(pod corev1.Pod) error {
	return admin.SubResource("eviction").Create(l.T.Context(), &pod, &policyv1.Eviction{})
}

func (l lab) awaitRolled() {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) {
		cluster := l.Cluster()
		assert.Equal(t, cluster.Generation, cluster.Status.ObservedGeneration)
		assert.Nil(t, meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionPodsOutdated))
		assert.Empty(t, cluster.Status.Reason)
	})
}

func TestWorkersDrainWhenRolledAndEvicted(t *testing.T) {
	l := newLab(t, restrictedNamespace)
	l.Patience *= 2
	l.CreateCluster(headRunsNoTasks, restricted, fixture.TLS, fixture.Token, fixture.Replicas(2), fixture.Drain(120), fixture.Rolling("1", "0"),
		func(c *rayv1.RayCluster) { c.Spec.DisruptionBudget = &rayv1.DisruptionBudget{} })
	l.AwaitReady()
	leader := l.Pods(head)[0]
	finish := l.keepBusy(2)
	l.Edit(setEnv(fixture.WorkerContainer, "1"))
	l.awaitRolled()
	seen := finish()
	t.Log("tasks saw", seen)
	assert.Subset(t, []string{"0", "1"}, seen)
	assert.Contains(t, seen, "1")

	t.Log("evictions")
	assert.True(t, apierrors.IsTooManyRequests(l.evict(leader)))
	workers := l.Pods(worker)
	for _, pod := range workers {
		_, _ = l.exec(pod, "", "rm", "/tmp/working")
	}
	finish = l.keepBusy(2)
	began := time.Now()
	require.NoError(t, l.evict(workers[0]))
	assert.True(t, apierrors.IsTooManyRequests(l.evict(workers[1])))
	l.must("", "wait", "--for=delete", "--timeout=3m", "pod/"+workers[0].Name)
	t.Log("the evicted worker took", time.Since(began).Round(time.Second))
	assert.Subset(t, []string{"1"}, finish())

	t.Log("a bad edit halts")
	l.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Command = []string{"exit 7"} })
	l.AwaitCondition(rayv1.ConditionPodsOutdated, metav1.ConditionTrue, "RollingUpdateHalted", "exit code 7")
	assert.EqualValues(t, 1, l.Cluster().Status.ReadyWorkerReplicas)
	l.Edit(func(c *rayv1.RayCluster) { fixture.WorkerContainer(c).Command = nil })
	l.awaitRolled()
	assert.Equal(t, leader.Name, l.Pods(head)[0].Name)
}

func TestRollingUpdateUnderTheAutoscaler(t *testing.T) {
	l := newLab(t, nil)
	l.Patience *= 2
	l.CreateCluster(headRunsNoTasks, autoscaled(rayv1.AutoscalerV2), fixture.Drain(120), fixture.Rolling("1", "0"))
	l.AwaitReady()
	finish := l.keepBusy(2)
	l.Edit(setEnv(fixture.WorkerContainer, "1"))
	l.awaitRolled()
	assert.LessOrEqual(t, len(l.Pods(worker)), 2)
	seen := finish()
	t.Log("tasks saw", seen)
	assert.Subset(t, []string{"0", "1"}, seen)
	l.AwaitPods(worker, 0)
}

func TestIdleClusterSuspendsAndABusyOneDoesNot(t *testing.T) {
	const after = 20 * time.Second
	l := newLab(t, nil)
	l.CreateCluster(fixture.Replicas(0), fixture.Token)
	l.AwaitReady()
	busy := func(message string) {
		t.Helper()
		check := func(t assert.TestingT) {
			if activity := l.Cluster().Status.Activity; assert.NotNil(t, activity) {
				assert.Equal(t, "Busy: "+message, string(activity.State)+": "+activity.Message)
			}
		}
		l.Eventually(func(t *assert.CollectT) { check(t) })
	}
	l.python(`
@ray.remote(name="mine", namespace="test", lifetime="detached")
class Mine:
    def ping(self): pass
result(ray.get(Mine.remote().ping.remote()))`)
	l.Edit(fixture.Idle(after, rayv1.IdleSuspend))
	busy("an actor is alive")
	time.Sleep(after * 3 / 2)
	busy("an actor is alive")

	l.python(`
from ray import serve
@serve.deployment(autoscaling_config={"min_replicas": 0, "initial_replicas": 0})
def hello(): pass
serve.run(hello.bind())
ray.kill(ray.get_actor("mine", namespace="test"))
result("deployed")`)
	busy("a Serve application is deployed")
	l.inHead("ray job submit --no-wait --address=http://127.0.0.1:8265 -- bash -c 'until [ -e /tmp/end ]; do sleep 1; done'")
	l.python("from ray import serve\nserve.delete('default')\nresult('deleted')")
	busy("a job is running")

	t.Log("Serve's controller and proxy are still there, and do not count")
	l.inHead("touch /tmp/end")
	l.AwaitEvent("IdleShutdownImminent")
	l.AwaitCondition(rayv1.ConditionReady, metav1.ConditionFalse, "Suspended", "idlePolicy")
	l.Edit(fixture.Suspend(false), fixture.Idle(after, rayv1.IdleDelete))
	l.AwaitReady()
	l.must("", "wait", "--for=delete", "--timeout=2m", "raycluster/c")
}
