package main

import (
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABadSettingIsRefusedWithItsCure(t *testing.T) {
	for line, want := range map[string]string{
		"--service=history":  "write NAMESPACE/NAME",
		"--max-days=-1":      "write 0 to keep records for ever",
		"--max-days=9999999": "--max-days must be at most",
		"--max-size=15":      "write it with a unit",
		"--max-size=-1Gi":    "less than 1Mi",
		"--max-size=4GB":     "write 256Mi or 10Gi",
		"--log-budget=0":     "--log-budget must not be 0",
	} {
		var s settings
		flags := flag.NewFlagSet("recorder", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		s.addFlags(flags)

		err := flags.Parse(strings.Fields("--service=heliostat/history " + line))
		if err == nil {
			err = s.check()
		}
		assert.ErrorContains(t, err, want, line)
	}
}
