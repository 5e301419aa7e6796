package surface

import (
	"flag"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/plugin"
)

// goFlag matches a flag and its type in the help of Go's flag package. A boolean shows no type.
var goFlag = regexp.MustCompile(`(?m)^  -(\S+)( \w+)?`)

// flagsOf asks a program itself, since its main function adds flags of its own.
func flagsOf(t *testing.T, program string) names {
	readTree(t, "cmd/"+program, ".go")
	command := exec.Command("go", "run", root+"/cmd/"+program, "-h")
	command.Env = append(command.Environ(), "CGO_ENABLED=0") // as it is released, also under the race detector
	help, err := command.CombinedOutput()
	require.NoError(t, err, string(help))

	found := names{}
	for _, match := range goFlag.FindAllStringSubmatch(string(help), -1) {
		found.Insert("flag --" + match[1] + match[2])
	}
	return found
}

func apiServerFlags(t *testing.T) names { return flagsOf(t, "apiserver") }

func recorderFlags(t *testing.T) names { return flagsOf(t, "recorder") }

func operatorSettings(t *testing.T) names {
	found := flagsOf(t, "operator")

	noteVariable := func(name string) string {
		found.Insert("variable " + name)
		return ""
	}
	_, err := config.Load(flag.NewFlagSet("operator", flag.ContinueOnError), nil, noteVariable)
	require.NoError(t, err)

	for _, field := range reflect.VisibleFields(reflect.TypeFor[config.File]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			found.Insert("config-file key " + key + " " + field.Type.Kind().String())
		}
	}

	// A gate's name is somewhere in the source, and the parser says which of those strings it takes.
	for text := range stringLiterals(t, "internal/config") {
		if (config.Gates{}).Set(text+"=true") == nil && regexp.MustCompile(`^\w+$`).MatchString(text) {
			found.Insert("gate " + text)
		}
	}
	return found
}

// pluginFlag matches a flag's shorthand, name and type in cobra's help.
var pluginFlag = regexp.MustCompile(`(?m)^ {2}(?:(-\w), | {4})(--[\w-]+)( \w+)?`)

func pluginCommands(t *testing.T) names {
	found := names{}
	addCommand(t, found, "ray")
	return found
}

// addCommand reads a command's help, which names its aliases, flags and subcommands.
func addCommand(t *testing.T, found names, command string) {
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	args := append(strings.Fields(command)[1:], "--help")
	require.Zero(t, plugin.Run(t.Context(), args, streams), errOut.String())

	found.Insert(command)
	for section := range strings.SplitSeq(out.String(), "\n\n") {
		title, body, _ := strings.Cut(section, "\n")
		switch title {
		case "Aliases:":
			for alias := range strings.SplitSeq(body, ",") {
				found.Insert(command + ": alias " + strings.TrimSpace(alias))
			}
		case "Flags:":
			for _, match := range pluginFlag.FindAllStringSubmatch(body, -1) {
				shorthand, name, valueType := match[1], match[2], match[3]
				found.Insert(command + ": flag " + name + valueType)
				if shorthand != "" {
					found.Insert(command + ": flag " + name + " is also " + shorthand)
				}
			}
		case "Available Commands:":
			for line := range strings.Lines(body) {
				addCommand(t, found, command+" "+strings.Fields(line)[0])
			}
		}
	}
}
