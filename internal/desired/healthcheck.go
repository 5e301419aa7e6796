package desired

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	nodeHealthPath   = "/api/healthz"
	rayletHealthPath = "/api/local_raylet_healthz"

	// httpOK asks with bash alone: slim images have no wget, and Python is slow to start.
	// The dashboard of an old Ray fails on a request that has no User-Agent.
	httpOK = `ok() { code=; exec 3<>/dev/tcp/localhost/$1` +
		` && printf 'GET %s HTTP/1.0\r\nUser-Agent: heliostat-probe\r\n\r\n' $2 >&3` +
		` && read -r _ code _ <&3 && [ "$code" = 200 ] || { echo "$2 on port $1: ${code:-no answer}"; exit 1; }; }`
	// runningFlag prints a flag's value as a process of this container was given it. A probe cannot expand the
	// user's text itself, since it has none of the variables that the container's command has set.
	runningFlag = `flag() { for p in /proc/[0-9]*; do [ $p/root -ef / ] && while read -rd '' word; do` +
		` [ "$last" = --$1 ] && word=--$1=$word; last=$word;` +
		` case $word in --$1=*) echo "${word#*=}"; return;; esac; done <$p/cmdline; done 2>/dev/null; }`
	// rayletRuns is all that can be asked of a node whose agent has a random port.
	rayletRuns = `[ -n "$(flag raylet_socket_name)" ] || { echo "no raylet runs"; exit 1; }`
)

// healthCheck asks whether a node is alive, in the cheapest way that reaches it.
func (b Builder) healthCheck(group rayspec.Group) corev1.ProbeHandler {
	// A probe that the image lacks would never pass, so the group's own tag has the last word.
	version := cmp.Or(group.ImageVersion(), rayspec.EffectiveVersion(&b.Cluster.Spec))
	if !version.Has(rayspec.HealthEndpoint) || hasRandomAgentPort(group) {
		hasDashboard := group.IsHead() && !strings.EqualFold(group.Params["include-dashboard"], "false")
		if hasDashboard {
			return execCheck(rayletCheck(group), check(portText(group, rayspec.DashboardPort), "/api/gcs_healthz"))
		}
		return execCheck(rayletCheck(group))
	}

	// The agent listens on loopback and on the node's address, which Ray or the user may choose to be another than
	// the one that Kubernetes reports. The kubelet shares loopback only with a pod on the node's network.
	number, known := group.KnownPort(rayspec.AgentPort)
	request := &corev1.HTTPGetAction{Path: nodeHealthPath, Port: intstr.FromInt32(number)}
	switch {
	case known && group.Template.Spec.HostNetwork:
		request.Host = "127.0.0.1"
	case !known || group.Flag(rayspec.ParamNodeAddress) != "":
		return execCheck(check(portText(group, rayspec.AgentPort), nodeHealthPath))
	}
	return corev1.ProbeHandler{HTTPGet: request}
}

// proxyCheck asks whether a node can take Serve's requests.
func (b Builder) proxyCheck(group rayspec.Group) corev1.ProbeHandler {
	port := strconv.Itoa(int(ServePort(b.Cluster, group)))
	return execCheck(rayletCheck(group), check(port, "/-/healthz"))
}

func rayletCheck(group rayspec.Group) string {
	if hasRandomAgentPort(group) {
		return rayletRuns
	}
	return check(portText(group, rayspec.AgentPort), rayletHealthPath)
}

func hasRandomAgentPort(group rayspec.Group) bool {
	number, readable := group.FlagNumber(rayspec.AgentPort.Param)
	return readable && number == 0
}

// portText is a port's number, or shell text that finds it out.
func portText(group rayspec.Group, port rayspec.Port) string {
	if number, known := group.KnownPort(port); known {
		return strconv.Itoa(int(number))
	}
	return `"$(flag ` + port.Param + `)"`
}

func check(port, path string) string { return fmt.Sprintf("ok %s %s", port, path) }

func execCheck(checks ...string) corev1.ProbeHandler {
	script := strings.Join(checks, "; ")
	if strings.Contains(script, "$(flag ") {
		script = runningFlag + "; " + script
	}
	return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"bash", "-c", httpOK + "; " + script}}}
}
