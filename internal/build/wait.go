package build

import (
	_ "embed"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed wait.py
var waitSource string

// waitScript is wait.py without its comments, since every worker pod carries a copy.
var waitScript = regexp.MustCompile(`(?m)^\s*(#.*)?\n`).ReplaceAllString(waitSource, "")

// runPython runs the script in $0. -I -S skips site-packages, whose start-up hooks can take seconds.
const runPython = `exec "$(command -v python3 || echo python)" -I -S -u -c "$0"`

// waitContainer holds a worker back until the GCS answers. It has the user's env and mounts, which
// hand-made TLS set-ups need.
func (b Builder) waitContainer(group rayspec.Group) corev1.Container {
	ray := group.RayContainer().DeepCopy()
	// The addresses are shell text, as they are for `ray start`. The user's own goes last and wins.
	command := []string{runPython, "gcs=" + b.gcsAddress()}
	if own := group.Params["address"]; own != "" {
		command = append(command, "gcs="+own)
	}
	return corev1.Container{
		Name:            WaitContainerName,
		Image:           ray.Image,
		ImagePullPolicy: ray.ImagePullPolicy,
		Command:         b.shell(),
		Args:            []string{strings.Join(command, " "), waitScript},
		Env:             ray.Env,
		EnvFrom:         ray.EnvFrom,
		VolumeMounts:    ray.VolumeMounts,
		SecurityContext: ray.SecurityContext,
		Resources:       fixedResources("200m", "256Mi"),
	}
}
