package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func paramPath(group rayspec.Group, param string) *field.Path {
	return group.Path.Child("rayStartParams").Key(param)
}

func portsPath(group rayspec.Group) *field.Path {
	return group.Path.Child("template", "spec", "containers").Index(0).Child("ports")
}

// ports only warns, since such specs have always been accepted.
func (c *checker) ports() {
	for _, group := range rayspec.Groups(c.spec) {
		for _, port := range group.UsualPorts() {
			c.rayPort(group, port)
		}
		c.declaredServePorts(group)
		c.sharedPorts(group)
	}
}

// rayPort compares where Ray listens with the container port by which Services and monitors look for it.
func (c *checker) rayPort(group rayspec.Group, port rayspec.Port) {
	if port.Name == "" {
		return
	}
	number, known := group.KnownPort(port)
	declared, isDeclared := group.DeclaredPort(port.Name)
	switch {
	case !known:
		c.Warnings.add(paramPath(group, port.Param),
			"is not known before Ray starts, so no Service or monitor can find that port: "+
				"write a number, or declare it as the container port named %s", port.Name)
	case isDeclared && declared != number && !group.SidecarDeclares(declared):
		c.Warnings.add(portsPath(group),
			"has %d as the port named %s, but Ray listens on %d: correct it, or set %s in rayStartParams",
			declared, port.Name, number, port.Param)
	}
}

func (c *checker) declaredServePorts(group rayspec.Group) {
	serve, _ := rayspec.ServePortsOf(c.cluster)
	compare := func(name string, listening int32) {
		declared, isDeclared := group.DeclaredPort(name)
		if isDeclared && listening != 0 && declared != listening && !group.SidecarDeclares(declared) {
			c.Warnings.add(portsPath(group),
				"has %d as the port named %s, but Serve's config or an earlier group gives %d, which is used: "+
					"correct it, or remove it", declared, name, listening)
		}
	}
	compare(rayspec.ServePortName, serve.HTTP)
	compare(rayspec.ServeGRPCPortName, serve.GRPC)
}

// sharedPorts finds two of a node's servers on one port, of which the second could not start.
func (c *checker) sharedPorts(group rayspec.Group) {
	users := map[int32]string{}
	if serve, recorded := rayspec.RecordedServePorts(c.cluster); recorded {
		users[serve.GRPC] = "Serve's gRPC proxy"
		users[serve.HTTP] = "Serve's HTTP proxy"
	}

	ports := group.UsualPorts()
	if rayspec.InMesh(c.spec) {
		ports = append(ports, group.MeshPorts(c.spec)...)
		for _, number := range group.WorkerPorts(c.spec) {
			users[number] = "a worker process"
		}
	}
	for _, port := range ports {
		number, known := group.KnownPort(port)
		if !known {
			continue
		}
		if other := users[number]; other != "" {
			c.Warnings.add(paramPath(group, port.Param), "puts Ray on port %d, which %s uses too: set it to a free port",
				number, other)
		}
		users[number] = "the flag --" + port.Param
	}
}

// servePorts finds the contradictions that lie outside a service's cluster.
func (c *checker) servePorts(spec *rayv1.RayServiceSpec) {
	serve := rayspec.WantedServePorts(spec)
	if serve.HTTP == serve.GRPC {
		c.Warnings.add(specPath.Child("serveConfigV2"), "puts HTTP and gRPC on the same port, %d: move one", serve.HTTP)
	}

	target := rayspec.ServeServiceTarget(spec)
	if target != 0 && target != serve.HTTP && !rayspec.Head(&spec.RayClusterConfig).SidecarDeclares(target) {
		c.Warnings.add(specPath.Child("serveService", "spec", "ports"),
			"leads the port named serve to %d, but Serve listens on %d: remove its targetPort", target, serve.HTTP)
	}
}
