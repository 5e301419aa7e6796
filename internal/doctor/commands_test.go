package doctor_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/plugin"
)

func helpOf(t *testing.T, command string) string {
	streams, _, out, _ := genericiooptions.NewTestIOStreams()
	plugin.Run(t.Context(), strings.Fields(command+" --help"), streams)
	return out.String()
}

func TestCuresNameCommandsAndFlagsThatExist(t *testing.T) {
	all := strings.Join(doctor.AllCures(), "\n")

	commands := map[string]bool{}
	for _, named := range regexp.MustCompile("`kubectl ray ((?:job |serve |cronjob |create |scale )?\\w+)").FindAllStringSubmatch(all, -1) {
		commands[named[1]] = true
	}
	assert.Contains(t, commands, "job rerun")
	for command := range commands {
		assert.Contains(t, helpOf(t, command), "Usage:\n  kubectl ray "+command+" ")
	}

	flags := helpOf(t, "job submit") + helpOf(t, "scale pool") + " --block" // the last is one of `ray start`
	for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(all, -1) {
		assert.Contains(t, flags, flag)
	}
}
