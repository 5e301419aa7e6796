package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// podChoice is the flags that choose a container of a cluster. Without them it is the head's Ray container.
type podChoice struct {
	worker    string
	container string
}

func (c *podChoice) bind(flags *pflag.FlagSet) {
	flags.StringVarP(&c.worker, "worker", "w", "", "Use this worker pod, or a running pod of this worker group, and not the head.")
	flags.StringVar(&c.container, "container", "", "Use this container of the pod, and not Ray's.")
}

// findContainer checks the user's rights, and finds the chosen container in the cluster that a target has now.
func (a *app) findContainer(ctx context.Context, name string, choice podChoice) (podContainer, error) {
	if err := a.requireWithCluster(ctx, name, toListPods, toExec); err != nil {
		return podContainer{}, err
	}
	cluster, err := a.clusterOf(ctx, name)
	if err != nil {
		return podContainer{}, err
	}
	if ptr.Deref(cluster.Spec.Suspend, false) {
		resume := a.suggest(cluster.Namespace, "resume", targetOf(cluster).String())
		return podContainer{}, goneError{fmt.Errorf("%s is suspended, so it has no pods: run `%s`", targetOf(cluster), resume)}
	}
	pods, err := a.podsOf(ctx, cluster, "")
	if err != nil {
		return podContainer{}, err
	}

	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !takesCommands(&pod) })
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	chosen := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return choice.matches(&pod) })
	if chosen < 0 {
		return podContainer{}, goneError{a.whyNoPod(cluster, choice)}
	}
	return choice.containerOf(&pods[chosen])
}

func (c podChoice) matches(pod *corev1.Pod) bool {
	if c.worker == "" {
		return podstate.IsHead(pod)
	}
	return pod.Name == c.worker || podstate.Group(pod) == c.worker
}

func (a *app) whyNoPod(cluster *rayv1.RayCluster, choice podChoice) error {
	if choice.worker == "" {
		return fmt.Errorf("%s has no running head: see `%s`", targetOf(cluster), a.suggestDoctor(cluster.Namespace, targetOf(cluster)))
	}
	const format = "--worker %q is no running pod of %s, and no group that has one: see `%s`"
	return fmt.Errorf(format, choice.worker, targetOf(cluster), a.suggest(cluster.Namespace, "get nodes -c", cluster.Name))
}

func (c podChoice) containerOf(pod *corev1.Pod) (podContainer, error) {
	name := cmp.Or(c.container, podstate.RayContainer(pod).Name)

	var names []string
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		names = append(names, container.Name)
	}
	if !slices.Contains(names, name) {
		return podContainer{}, fmt.Errorf("--container %q is not in pod %s: use one of %s", name, pod.Name, strings.Join(names, ", "))
	}
	return podContainer{pod: pod, name: name}, nil
}

func takesCommands(pod *corev1.Pod) bool {
	_, nodeIsLost := podstate.NodeLostAt(pod)
	return podstate.Running(pod) && !podstate.Terminating(pod) && !nodeIsLost
}
