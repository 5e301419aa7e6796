package desired

import (
	_ "embed"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed wait.py
var waitSource string

var (
	commentLine = regexp.MustCompile(`(?m)^\s*(#.*)?\n`)
	waitScript  = withoutComments(waitSource)
)

// withoutComments shortens a script, since every pod carries a copy.
func withoutComments(script string) string { return commentLine.ReplaceAllString(script, "") }

// runWaitScript is the shell command that runs wait.py.
// -I -S skips site-packages, whose start-up hooks can take seconds.
const runWaitScript = `"$(command -v python3 || echo python)" -I -S -u -c "$1"`

// withWaitScript gives the shell's arguments for a command that uses runWaitScript.
func withWaitScript(command string) []string { return []string{command, "bash", waitScript} }

// waitContainer holds a worker back until the GCS answers. It has the user's env and mounts, which
// hand-made TLS set-ups need.
func (b Builder) waitContainer(group rayspec.Group) corev1.Container {
	ray := group.RayContainer().DeepCopy()
	// The addresses are shell text, as they are for `ray start`. The user's own goes last and wins.
	command := []string{"exec", runWaitScript, "gcs=" + b.gcsAddress()}
	if own := group.Params["address"]; own != "" {
		command = append(command, "gcs="+own)
	}
	return corev1.Container{
		Name:            WaitContainerName,
		Image:           ray.Image,
		ImagePullPolicy: ray.ImagePullPolicy,
		Command:         b.shell(),
		Args:            withWaitScript(strings.Join(command, " ")),
		Env:             ray.Env,
		EnvFrom:         ray.EnvFrom,
		VolumeMounts:    ray.VolumeMounts,
		SecurityContext: ray.SecurityContext,
		Resources:       waitResources(ray.Resources),
	}
}

// waitResources borrows up to one of the Ray container's CPUs, which changes neither what the pod reserves nor its
// QoS class. Throttled to 200m, Python with TLS can miss the kubelet's next look at the pod, which costs a second.
func waitResources(ray corev1.ResourceRequirements) corev1.ResourceRequirements {
	resources := fixedResources("200m", "256Mi")
	least := resources.Limits.Cpu().MilliValue()
	limit := ray.Limits.Cpu()
	request, stated := ray.Requests[corev1.ResourceCPU]
	if !stated {
		request = *limit
	}
	if limit.MilliValue() <= least {
		return resources
	}

	const oneCPU = 1000
	resources.Limits[corev1.ResourceCPU] = milliCPU(min(limit.MilliValue(), oneCPU))
	resources.Requests[corev1.ResourceCPU] = milliCPU(max(least, min(request.MilliValue(), oneCPU)))
	return resources
}

func milliCPU(amount int64) resource.Quantity {
	return *resource.NewMilliQuantity(amount, resource.DecimalSI)
}
