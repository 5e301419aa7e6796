package validate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

var meshPath = specPath.Child("serviceMesh")

// replicaGRPCSwitches make Serve call its replicas at ports that it chooses at random.
var replicaGRPCSwitches = []string{"RAY_SERVE_USE_GRPC_BY_DEFAULT", "RAY_SERVE_PROXY_USE_GRPC"}

func (c *checker) serviceMesh() {
	if !rayspec.InMesh(c.spec) {
		c.istioWithoutMeshMode()
		return
	}
	if count := rayspec.WorkerPortCount(c.spec); count < 1 || count > rayspec.MaxWorkerPorts {
		c.Faults.add(meshPath.Child("workerPorts"), "is %d: use 1 to %d", count, rayspec.MaxWorkerPorts)
		return
	}
	if c.config.UseKubernetesProxy {
		c.Warnings.add(meshPath, "does not change that the operator calls Ray through the API server, which is in no mesh: "+
			"turn its --use-kubernetes-proxy off, or let plain traffic reach the dashboard")
	}

	for _, group := range rayspec.Groups(c.spec) {
		c.listablePorts(group)
		c.groupInMesh(group)
	}
}

// istioWithoutMeshMode warns of a head whose IP the operator cannot call under Istio's strict mode. A spec does not
// show the injection that a namespace asks for.
func (c *checker) istioWithoutMeshMode() {
	const inject = "sidecar.istio.io/inject"
	head := &c.spec.HeadGroupSpec.Template
	if head.Labels[inject] != "true" && head.Annotations[inject] != "true" {
		return
	}
	service := desired.Builder{Cluster: c.cluster, Config: c.config}.HeadService()
	listsDashboardAsTCP := service.Spec.ClusterIP == corev1.ClusterIPNone && rayspec.IngressOptions(c.spec).Gateway == nil
	if !listsDashboardAsTCP {
		c.Warnings.add(meshPath, "is not set, so Istio's strict mode may refuse the operator's calls to the head: set it to {}")
	}
}

// listablePorts refuses the ports that no Service could list.
func (c *checker) listablePorts(group rayspec.Group) {
	ports := append(group.UsualPorts(), group.MeshPorts(c.spec)...)
	ports = append(ports, rayspec.FirstWorkerPort, rayspec.Port{Param: rayspec.ParamLastWorkerPort})
	for _, port := range ports {
		if _, known := group.KnownPort(port); !known {
			c.Faults.add(paramPath(group, port.Param), "must be known before Ray starts, for %s to list it: "+
				"write a number above 0, or remove it", meshPath)
		}
	}

	if len(group.WorkerPorts(c.spec)) == 0 {
		c.Faults.add(group.Path.Child("rayStartParams"),
			"must give worker processes 1 to %d ports, written as numbers: correct %s, %s or %s, or remove them",
			rayspec.MaxWorkerPorts, rayspec.FirstWorkerPort.Param, rayspec.ParamLastWorkerPort, rayspec.ParamWorkerPortList)
	}
}

func (c *checker) groupInMesh(group rayspec.Group) {
	usesOurFlags := strings.Contains(strings.Join(group.UserCommand(), " "), "KUBERAY_GEN_RAY_START_CMD")
	if group.KeepsCommand(c.cluster) && !usesOurFlags {
		c.Warnings.add(group.Path.Child("template", "spec", "containers").Index(0).Child("command"),
			"starts Ray itself, so %s cannot fix its ports: run $KUBERAY_GEN_RAY_START_CMD, or pass the same flags", meshPath)
	}

	cpus := group.RayContainer().Resources.Limits.Cpu().Value()
	if count := len(group.WorkerPorts(c.spec)); count > 0 && int64(count) <= cpus && group.Flag("num-cpus") == "" {
		c.Warnings.add(meshPath.Child("workerPorts"),
			"leaves group %s %d ports for %d CPUs, and each task, actor and driver takes one: raise it", group.Name, count, cpus)
	}

	for _, name := range replicaGRPCSwitches {
		if variable, _ := group.Env(name); variable.Value == "1" {
			c.Warnings.add(envPath(group), "sets %s, so Serve calls its replicas at random ports, "+
				"which %s cannot list: remove it", name, meshPath)
		}
	}
}
