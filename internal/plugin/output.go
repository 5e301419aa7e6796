package plugin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// say is for progress and warnings, which stay out of a command's output.
func (a *app) say(format string, args ...any) { _, _ = fmt.Fprintf(a.ErrOut, format+"\n", args...) }

func (a *app) print(format string, args ...any) { _, _ = fmt.Fprintf(a.Out, format+"\n", args...) }

func (a *app) printYAML(object client.Object) error {
	return printers.NewTypeSetter(a.scheme).ToPrinter(&printers.YAMLPrinter{}).PrintObj(object, a.Out)
}

// formatFlag adds the flag whose value printData takes.
func formatFlag(command *cobra.Command) *string {
	return command.Flags().StringP("output", "o", "", "The format: json or yaml. The default is text.")
}

func checkFormat(format string) error {
	if !slices.Contains([]string{"", "json", "yaml"}, format) {
		return fmt.Errorf("--output %q is unknown: use json or yaml", format)
	}
	return nil
}

// printData prints a value as JSON or YAML. With no format, it calls printText.
func (a *app) printData(format string, value any, printText func()) error {
	if err := checkFormat(format); err != nil {
		return err
	}
	if format == "" {
		printText()
		return nil
	}

	text, err := json.MarshalIndent(value, "", "    ")
	if err == nil && format == "yaml" {
		text, err = yaml.JSONToYAML(escapeControls(text))
	}
	if err != nil {
		return err
	}
	a.print("%s", strings.TrimSpace(string(escapeControls(text))))
	return nil
}
