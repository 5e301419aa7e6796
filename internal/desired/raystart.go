package desired

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// valuedBooleans are the flags of `ray start` that take true or false as a value.
var valuedBooleans = []string{"log-color", "include-dashboard", "include-log-monitor"}

// gcsPort is text, because the user may leave it for the shell to expand.
func (b Builder) gcsPort() string {
	return cmp.Or(b.Cluster.Spec.HeadGroupSpec.RayStartParams[rayspec.GCSPort.Param], strconv.Itoa(int(rayspec.GCSPort.Default)))
}

func (b Builder) gcsAddress() string { return b.headNodeName() + ":" + b.gcsPort() }

// startParams is the group's rayStartParams with the operator's own added.
func (b Builder) startParams(group rayspec.Group, node nodeAddress) map[string]string {
	params := overlay(group.Params, map[string]string{"block": "true"})
	if group.IsHead() {
		setDefault(params, "dashboard-host", "0.0.0.0")
		if rayspec.Autoscaling(&b.Cluster.Spec) {
			params["no-monitor"] = "true"
		}
		maps.Copy(params, b.redisParams())
	} else {
		setDefault(params, "address", b.gcsAddress())
	}
	for _, port := range []rayspec.Port{rayspec.MetricsPort, rayspec.AgentPort} {
		setDefault(params, port.Param, strconv.Itoa(int(port.Default)))
	}
	if node.flag != "" {
		params[rayspec.ParamNodeAddress] = node.flag
	}
	addResourceParams(params, group)
	if len(group.Labels) > 0 {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(group.Labels)) {
			pairs = append(pairs, key+"="+group.Labels[key])
		}
		params["labels"] = strings.Join(pairs, ",")
	}
	return params
}

func setDefault(params map[string]string, key, value string) {
	if params[key] == "" {
		params[key] = value
	}
}

// rayStart renders the `ray start` command. Values are not quoted, because manifests bring their own
// quotes and rely on $VAR; the exception is bare JSON, which the shell could only mangle.
func (b Builder) rayStart(group rayspec.Group, node nodeAddress) string {
	words := []string{"ray", "start"}
	if group.IsHead() {
		words = append(words, "--head")
	}
	params := b.startParams(group, node)
	for _, key := range slices.Sorted(maps.Keys(params)) {
		switch value := params[key]; {
		case slices.Contains(valuedBooleans, key):
			words = append(words, "--"+key+"="+value)
		case strings.EqualFold(value, "true"):
			words = append(words, "--"+key)
		case strings.EqualFold(value, "false"):
		case rayspec.IsBareJSON(value):
			words = append(words, "--"+key+"="+shellQuote(value))
		default:
			words = append(words, "--"+key+"="+value)
		}
	}
	return strings.Join(words, " ")
}

func (b Builder) shell() []string {
	if b.Config.LoginShell {
		return []string{"/bin/bash", "-cl", "--"}
	}
	return []string{"/bin/bash", "-c", "--"}
}

// setCommand makes the container run the user's own command, if any, and then rayStart.
func (b Builder) setCommand(container *corev1.Container, group rayspec.Group, node nodeAddress, rayStart string) {
	if group.KeepsCommand(b.Cluster) {
		return
	}
	script := "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; " + node.await + b.quoteRedisFlags(rayStart)
	if own := joinCommand(group.UserCommand()); own != "" {
		script = own + " && " + script
	}
	container.Command, container.Args = b.shell(), []string{script}
	if node.await != "" {
		container.Args = withWaitScript(script)
	}
}

var shellScriptOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// joinCommand joins words unquoted, as manifests expect, but keeps the script of `sh -c SCRIPT` in one piece.
func joinCommand(words []string) string {
	if len(words) > 2 && slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(words[0])) {
		option := slices.IndexFunc(words, shellScriptOption.MatchString)
		script := option + 1
		if script < len(words) && words[script] == "--" {
			script++
		}
		if option > 0 && script == len(words)-1 && !hasOwnQuotes(words[script]) {
			words = append(slices.Clone(words[:script]), shellQuote(words[script]))
		}
	}
	// A trailing newline or semicolon, as a YAML block leaves, would make the && after it a syntax error.
	joined := strings.TrimSpace(strings.Join(words, " "))
	if !strings.HasSuffix(joined, `\;`) {
		joined = strings.TrimSuffix(joined, ";")
	}
	return joined
}

func hasOwnQuotes(text string) bool {
	return len(text) >= 2 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0]
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
