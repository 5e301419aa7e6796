package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/migrate"
	"github.com/heliostat/heliostat/internal/version"
)

// podsDrawn is how many pods of a group the tree shows. Those in trouble come first.
const podsDrawn = 6

// printData prints a value as JSON or YAML, and with no format calls asText.
func (a *app) printData(format string, value any, asText func()) error {
	text, err := json.MarshalIndent(value, "", "    ")
	switch format {
	case "":
		asText()
		return nil
	case "yaml":
		text, err = yaml.Marshal(value)
	case "json":
	default:
		return fmt.Errorf("--output %q is unknown: use json or yaml", format)
	}
	a.print("%s", strings.TrimSpace(string(text)))
	return err
}

func (a *app) doctorCommand() *cobra.Command {
	var format string
	command := &cobra.Command{Use: "doctor [TYPE/]NAME", Short: "Say why something does not work, and what to do; exit with 1 if anything is wrong", Args: cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			object, err := a.fetch(ctx, args[0])
			if err != nil {
				return err
			}
			report := doctor.Doctor{Client: a.client, Log: doctor.LogsOf(a.core)}.Examine(ctx, object)
			if err := a.printData(format, report, func() { a.drawReport(report) }); err != nil || len(report.Findings) == 0 {
				return err
			}
			return exitCode(1)
		})}
	command.Flags().StringVarP(&format, "output", "o", "", "json or yaml.")
	return command
}

func (a *app) drawReport(report doctor.Report) {
	a.drawTree(report.Tree, "", "")
	for _, finding := range report.Findings {
		a.print("\n%s, in %s\n  %s", finding.Cause, finding.Where, strings.ReplaceAll(strings.TrimSpace(finding.Problem), "\n", "\n  "))
		for _, line := range finding.Log {
			a.print("  | %s", line)
		}
		a.print("  Cure: %s", finding.Cure)
	}
	if len(report.Findings) == 0 {
		a.print("\n%s", cmp.Or(map[doctor.Health]string{doctor.Waiting: "Nothing is wrong so far: it is still on its way."}[report.Tree.Health], "Nothing is wrong."))
	}
	if len(report.Unchecked) > 0 {
		a.print("These could not be read: %s.", strings.Join(report.Unchecked, ", "))
	}
}

func (a *app) drawTree(node *doctor.Node, branch, indent string) {
	mark := map[doctor.Health]string{doctor.Healthy: "✓", doctor.Waiting: "…", doctor.Broken: "✗", doctor.Off: "-"}[node.Health]
	a.print("%s%s %s %s: %s", branch, mark, node.Kind, node.Name, node.State)
	children, hidden := node.Children, 0
	if node.Kind == "Group" && len(children) > podsDrawn {
		order := []doctor.Health{doctor.Broken, doctor.Waiting, doctor.Off, doctor.Healthy}
		slices.SortStableFunc(children, func(a, b *doctor.Node) int { return slices.Index(order, a.Health) - slices.Index(order, b.Health) })
		children, hidden = children[:podsDrawn], len(children)-podsDrawn
	}
	for i, child := range children {
		if i < len(children)-1 || hidden > 0 {
			a.drawTree(child, indent+"├─ ", indent+"│  ")
		} else {
			a.drawTree(child, indent+"└─ ", indent+"   ")
		}
	}
	if hidden > 0 {
		a.print("%s└─ and %d more", indent, hidden)
	}
}

// settingsFlag lets a command judge as an operator with other settings would.
func settingsFlag(command *cobra.Command) func() (*config.Config, error) {
	words := command.Flags().StringArray("operator-flag", nil, "One of the operator's flags, such as --operator-flag=--batch-scheduler=volcano. It can be repeated.")
	return func() (*config.Config, error) {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		return config.Load(flags, *words, func(string) string { return "" })
	}
}

func (a *app) migrateCommand() *cobra.Command {
	var format string
	command := &cobra.Command{Use: "check", Short: "List what Heliostat would refuse or change; change nothing, and exit with 1 if it would refuse anything", Args: cobra.NoArgs}
	settings := settingsFlag(command)
	command.RunE = a.connected(func(ctx context.Context, _ []string) error {
		cfg, err := settings()
		if err != nil {
			return err
		}
		items, objects, err := migrate.Check(ctx, a.client, *a.flags.Namespace, cfg)
		if err != nil {
			return err
		}
		err = a.printData(format, items, func() {
			out := printers.GetNewTabWriter(a.Out)
			for i, item := range items {
				if i == 0 {
					_, _ = fmt.Fprintln(out, "WOULD\tNAMESPACE\tOBJECT\tDETAILS")
				}
				_, _ = fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", item.Action, item.Namespace, item.Object, printers.EscapeTerminal(item.Message))
			}
			_ = out.Flush()
			a.print("%d objects were checked, with %d findings.", objects, len(items))
		})
		if err == nil && slices.ContainsFunc(items, func(item migrate.Item) bool { return item.Action == migrate.Refuse }) {
			return exitCode(1)
		}
		return err
	})
	command.Flags().StringVarP(&format, "output", "o", "", "json or yaml.")
	command.Flags().BoolP("all-namespaces", "A", true, "Check every namespace, as is done unless --namespace is given.")
	return command
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the plugin's version and the operator's", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		a.print("kubectl ray plugin version: %s", version.Version)
		var operators appsv1.DeploymentList
		selector, err := labels.Parse("app.kubernetes.io/name in (kuberay-operator,kuberay)")
		if err = cmp.Or(err, a.connect()); err == nil {
			err = a.client.List(command.Context(), &operators, client.MatchingLabelsSelector{Selector: selector})
		}
		switch {
		case err != nil:
			a.say("The operator's version cannot be read: %v", err)
		case len(operators.Items) == 0:
			a.say("No operator was found.")
		default:
			image, _, _ := strings.Cut(operators.Items[0].Spec.Template.Spec.Containers[0].Image, "@")
			a.print("operator version: %s", image[strings.LastIndexByte(image, ':')+1:])
		}
		return nil
	}}
}
