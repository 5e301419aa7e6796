package plugin

import (
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/validate"
)

// defaultSettings stands for the operator's settings, which the plugin cannot see.
var defaultSettings = config.Default()

// settingsFlag lets a command judge as an operator with other settings would. It returns what loads them.
func settingsFlag(command *cobra.Command) func() (*config.Config, error) {
	words := command.Flags().StringArray("operator-flag", nil,
		"One of the operator's flags, such as --operator-flag=--batch-scheduler=volcano. It can be repeated.")

	return func() (*config.Config, error) {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		noEnvironment := func(string) string { return "" }
		return config.Load(flags, *words, noEnvironment)
	}
}

// judge runs the operator's validator on an object, and the CRD's rules on what would be sent of it.
func (a *app) judge(object client.Object, sent any, settings *config.Config) (validate.Result, error) {
	result := validate.Object(object, settings)
	if manifest.IsSchemaless(object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()) {
		return result, nil
	}
	refusals, err := a.crds.Faults(apply.KindOf(object), sent)
	if err != nil {
		return validate.Result{}, err
	}

	// Where both refuse a field, the validator has the better words.
	refusals = slices.DeleteFunc(refusals, func(refusal validate.Finding) bool {
		sameField := func(fault validate.Finding) bool { return strings.HasPrefix(fault.Field, refusal.Field) }
		return slices.ContainsFunc(result.Faults, sameField)
	})
	result.Faults = append(result.Faults, refusals...)
	return result, nil
}

// validate judges an object before anything is sent. It prints the warnings, and returns the faults.
func (a *app) validate(object client.Object) error {
	validation, err := a.judge(object, object, defaultSettings)
	if err != nil {
		return err
	}
	for _, warning := range validation.Warnings {
		a.say("Warning: %s", validate.Findings{warning})
	}
	if len(validation.Faults) > 0 {
		return errors.New(validation.Faults.String())
	}
	return nil
}

// newFaults are those that an edit has brought in. A fault that was there before must not stop an unrelated edit.
func newFaults(before, after *rayv1.RayCluster) validate.Findings {
	known := validate.Cluster(before, defaultSettings).Faults
	faults := validate.Cluster(after, defaultSettings).Faults
	return slices.DeleteFunc(faults, func(fault validate.Finding) bool { return slices.Contains(known, fault) })
}
