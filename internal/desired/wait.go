package desired

import (
	_ "embed"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

//go:embed wait.py
var waitSource string

var waitScript = withoutComments(waitSource)

// runWaitScript is the shell command that runs wait.py.
// -I -S skips site-packages, whose start-up hooks can take seconds.
const runWaitScript = rayPython + ` -I -S -u -c "$1"`

// withWaitScript gives the shell's arguments for a command that uses runWaitScript.
func withWaitScript(command string) []string { return []string{command, "bash", waitScript} }

// waitContainer holds a worker back until the GCS answers. It has the user's env and mounts, which
// hand-made TLS set-ups need.
func (b Builder) waitContainer(group rayspec.Group) corev1.Container {
	ray := group.RayContainer().DeepCopy()
	return corev1.Container{
		Name:            WaitContainerName,
		Image:           ray.Image,
		ImagePullPolicy: ray.ImagePullPolicy,
		Command:         b.shell(),
		Args:            withWaitScript("exec " + b.gcsWaitCommand(group)),
		Env:             ray.Env,
		EnvFrom:         ray.EnvFrom,
		VolumeMounts:    ray.VolumeMounts,
		SecurityContext: ray.SecurityContext,
		Resources:       initResources(ray),
	}
}

// gcsWaitCommand ends once the GCS answers. The addresses are shell text, as they are for `ray start`. The user's own
// goes last and wins.
func (b Builder) gcsWaitCommand(group rayspec.Group) string {
	command := runWaitScript + " gcs=" + b.gcsAddress()
	if own := group.Params["address"]; own != "" {
		command += " gcs=" + own
	}
	return command
}
