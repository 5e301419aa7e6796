package rayspec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Port is a port of Ray's that a `ray start` flag can move.
type Port struct {
	Param   string
	Default int32
	// Name is that of the container port by which a template declares it, if there is a usual one.
	Name string
}

// Ray's ports.
var (
	GCSPort       = Port{Param: "port", Default: 6379, Name: "gcs-server"}
	ClientPort    = Port{Param: "ray-client-server-port", Default: 10001, Name: "client"}
	DashboardPort = Port{Param: "dashboard-port", Default: 8265, Name: "dashboard"}
	MetricsPort   = Port{Param: "metrics-export-port", Default: 8080, Name: "metrics"}
	AgentPort     = Port{Param: "dashboard-agent-listen-port", Default: 52365}
)

var (
	// wholeVariable matches $NAME and ${NAME}, which the shell expands, and $(NAME), which the kubelet does.
	wholeVariable = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)\}|\((\w+)\))$`)
	// ownRayStart matches the flags of a `ray start`, up to the end of that command.
	ownRayStart = regexp.MustCompile(`ray start((?:\\\n|[^;&|\n])*)`)
)

// Port is the number that the group gives a port, or the default if the spec does not tell.
func (g Group) Port(port Port) int32 {
	if number, known := g.KnownPort(port); known {
		return number
	}
	return port.Default
}

// KnownPort is the number that the group gives a port. It is not known if Ray is to choose it, or if only the
// pod's shell can work it out and no container port declares it.
func (g Group) KnownPort(port Port) (number int32, known bool) {
	declared, isDeclared := g.DeclaredPort(port.Name)
	if g.Flag(port.Param) == "" {
		// The operator passes this one flag on from the container port, unless a sidecar listens there.
		if port == MetricsPort && isDeclared && !g.SidecarDeclares(declared) {
			return declared, true
		}
		return port.Default, true
	}

	if number, readable := g.FlagNumber(port.Param); readable {
		return number, number > 0
	}
	return declared, isDeclared
}

// Flag is the text that the group gives a flag: in its own `ray start` command, or else in rayStartParams.
func (g Group) Flag(param string) string {
	if !g.StartsRayItself() {
		return g.Params[param]
	}
	for _, command := range ownRayStart.FindAllStringSubmatch(strings.Join(g.UserCommand(), " "), -1) {
		words := strings.Fields(strings.ReplaceAll(command[1], "=", " "))
		if at := slices.Index(words, "--"+param); at >= 0 && at+1 < len(words) {
			return words[at+1]
		}
	}
	return g.Params[param]
}

// FlagNumber reads a flag that holds a port's number, or a variable to which the container's env gives one.
func (g Group) FlagNumber(param string) (number int32, readable bool) {
	text := strings.Trim(g.Flag(param), `"'`)
	if match := wholeVariable.FindStringSubmatch(text); match != nil {
		name := strings.Join(match[1:], "")
		variable, _ := g.Env(name)
		if strings.Contains(strings.Join(g.UserCommand(), " "), name+"=") {
			return 0, false // the user's command sets it anew
		}
		text = variable.Value
	}
	parsed, err := strconv.ParseUint(text, 10, 16)
	return int32(parsed), err == nil
}

// DeclaredPort is the number of the Ray container's port of that name.
func (g Group) DeclaredPort(name string) (number int32, declared bool) {
	for _, port := range g.RayContainer().Ports {
		if name != "" && port.Name == name {
			return port.ContainerPort, true
		}
	}
	return 0, false
}

// SidecarDeclares reports whether a container beside Ray's has declared a port's number as its own.
func (g Group) SidecarDeclares(number int32) bool {
	pod := &g.Template.Spec
	others := pod.Containers[min(len(pod.Containers), 1):]
	return DeclaresPort(others, number) || DeclaresPort(pod.InitContainers, number)
}

// DeclaresPort reports whether any of the containers has a TCP port of that number.
func DeclaresPort(containers []corev1.Container, number int32) bool {
	for i := range containers {
		for _, port := range containers[i].Ports {
			isTCP := port.Protocol == "" || port.Protocol == corev1.ProtocolTCP
			if isTCP && port.ContainerPort == number {
				return true
			}
		}
	}
	return false
}

// UsualPorts are the ports that a group's nodes always have.
func (g Group) UsualPorts() []Port {
	if g.IsHead() {
		return []Port{GCSPort, ClientPort, DashboardPort, MetricsPort, AgentPort}
	}
	return []Port{MetricsPort, AgentPort}
}
