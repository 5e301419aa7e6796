package plugin

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
)

// readMemoryEvents prints a container's own counters, under either version of cgroups. In a privileged container of
// version 2, the top of the mount is the node's, and has no such file.
const readMemoryEvents = `cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control 2>/dev/null; true`

var oomKillCount = regexp.MustCompile(`(?m)^oom_kill (\d{1,9})$`)

// reachHead opens a tunnel to a cluster's dashboard, which lasts until the context ends.
func (a *app) reachHead(ctx context.Context, cluster *rayv1.RayCluster) (ray.Client, error) {
	if len(a.missing(ctx, cluster.Namespace, toForward)) > 0 {
		return ray.Client{}, errors.New("you may not " + toForward.String())
	}
	dashboard, err := a.tunnelToDashboard(ctx, cluster)
	if err != nil {
		return ray.Client{}, err
	}

	head := ray.Client{HTTP: ray.DirectHTTP(), Dashboard: dashboard}
	context.AfterFunc(ctx, head.HTTP.CloseIdleConnections)
	return head, nil
}

// kernelKills reads how many processes of a pod's Ray container the kernel has killed for memory.
func (a *app) kernelKills(ctx context.Context, pod *corev1.Pod) (int, error) {
	// The executor's dialer can outlast its context, as the tunnel's does.
	counters := &clip.Ends{Start: 1 << 10}
	done := make(chan error, 1)
	go func() {
		done <- a.runScript(ctx, rayContainerOf(pod), podScript{text: readMemoryEvents, stdout: counters})
	}()
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case err := <-done:
		if err != nil {
			return 0, err
		}
	}

	count := oomKillCount.FindStringSubmatch(counters.String())
	if count == nil {
		return 0, errors.New("the container's cgroup has no count of memory kills")
	}
	return strconv.Atoi(count[1])
}
