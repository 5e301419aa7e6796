package desired

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// envRayStart holds the generated command, for a command of the user's to run.
const envRayStart = "KUBERAY_GEN_RAY_START_CMD"

// valuedBooleans are the flags of `ray start` that take true or false as a value.
var valuedBooleans = []string{"log-color", "include-dashboard", "include-log-monitor"}

// gcsPort is a number if the spec tells it, since a variable that the head has may be missing from a worker.
func (b Builder) gcsPort() string {
	if number, known := rayspec.Head(&b.Cluster.Spec).KnownPort(rayspec.GCSPort); known {
		return strconv.Itoa(int(number))
	}
	return b.gcsPortAsWritten()
}

// gcsPortAsWritten is text, because the user may leave it for the shell to expand.
func (b Builder) gcsPortAsWritten() string {
	own := b.Cluster.Spec.HeadGroupSpec.RayStartParams[rayspec.GCSPort.Param]
	return cmp.Or(own, strconv.Itoa(int(rayspec.GCSPort.Default)))
}

func (b Builder) gcsAddress() string { return b.HeadNodeName() + ":" + b.gcsPort() }

// startParams is the group's rayStartParams with the operator's own added.
func (b Builder) startParams(group rayspec.Group, node nodeAddress) map[string]string {
	params := overlay(group.Params, map[string]string{"block": "true"})
	if group.IsHead() {
		params[rayspec.ParamDashboardHost] = b.dashboardHost()
		if rayspec.Autoscaling(&b.Cluster.Spec) {
			params["no-monitor"] = "true"
		}
		maps.Copy(params, b.redisParams())
	} else {
		setDefault(params, "address", b.gcsAddress())
	}
	b.addPortParams(params, group)
	if node.flag != "" {
		params[rayspec.ParamNodeAddress] = node.flag
	}
	addResourceParams(params, group)
	if len(group.Labels) > 0 {
		params["labels"] = b.labelsParam(group.Labels)
	}
	return params
}

func (b Builder) labelsParam(labels map[string]string) string {
	if rayspec.EffectiveVersion(&b.Cluster.Spec).Lacks(rayspec.KeyValueLabels) {
		text, _ := json.Marshal(labels) // plain strings cannot fail
		return string(text)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

func setDefault(params map[string]string, key, value string) {
	if params[key] == "" {
		params[key] = value
	}
}

// rayStart renders the `ray start` command.
func (b Builder) rayStart(group rayspec.Group, node nodeAddress) string {
	words := []string{"ray", "start"}
	if group.IsHead() {
		words = append(words, "--head")
	}
	params := b.startParams(group, node)
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if flag := startFlag(key, params[key]); flag != "" {
			words = append(words, flag)
		}
	}
	return strings.Join(words, " ")
}

// startFlag renders one parameter, or is empty for a switch that is off. Values are not quoted, because manifests
// bring their own quotes and rely on $VAR. The exception is bare JSON, which the shell could only mangle.
func startFlag(key, value string) string {
	switch {
	case slices.Contains(valuedBooleans, key):
		return "--" + key + "=" + value
	case strings.EqualFold(value, "true"):
		return "--" + key
	case strings.EqualFold(value, "false"):
		return ""
	case rayspec.IsBareJSON(value):
		return "--" + key + "=" + shellQuote(value)
	default:
		return "--" + key + "=" + value
	}
}

// setCommand makes the container run the user's own command, if any, and then rayStart.
func (b Builder) setCommand(container *corev1.Container, group rayspec.Group, node nodeAddress, rayStart string) {
	if group.KeepsCommand(b.Cluster) {
		b.runOwnCommandOpen(container)
		return
	}
	open := b.runOpen(container)
	await := b.awaitGCS(group) + node.await
	prepare := "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; " + open + await + b.addRejoinGuard(container, group)
	rayStart = b.quoteRedisFlags(rayStart)
	container.Command = b.shell()

	// A command that runs the generated `ray start` itself needs the auth mode before it.
	first := ""
	if strings.Contains(strings.Join(group.UserCommand(), " "), envRayStart) {
		first = open
	}

	if setup := parseSetupScript(group.UserCommand()); setup != nil {
		firstArgument := ""
		if await != "" {
			firstArgument = waitScript
		}
		container.Args = setup.followedBy(prepare+"exec "+rayStart, firstArgument)
		container.Args[0] = first + container.Args[0]
		return
	}

	script := prepare + rayStart
	if own := joinCommand(group.UserCommand()); own != "" {
		script = first + own + " && " + script
	}
	container.Args = []string{script}
	if await != "" {
		container.Args = withWaitScript(script)
	}
}
