package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heliostat/heliostat/internal/doctor"
)

// podsDrawn is how many pods of a group the tree shows.
const podsDrawn = 6

var (
	healthMarks = map[doctor.Health]string{
		doctor.Healthy: "✓",
		doctor.Waiting: "…",
		doctor.Broken:  "✗",
		doctor.Off:     "-",
	}
	worstFirst = []doctor.Health{doctor.Broken, doctor.Waiting, doctor.Off, doctor.Healthy}
)

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "doctor [TYPE/]NAME",
		Short:             "Say why something does not work, and what to do; exit with 1 if anything is wrong",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
	}
	format := formatFlag(command)
	timeout := command.Flags().Duration("timeout", doctor.DefaultTimeout, "How long a head has to tell of its tasks and actors.")

	command.RunE = a.connected(func(ctx context.Context, args []string) error {
		if *timeout <= 0 {
			return fmt.Errorf("--timeout %s is not above zero: write it as in 5s", *timeout)
		}
		if err := a.requireOnTargets(ctx, args); err != nil {
			return err
		}
		object, err := a.fetch(ctx, args[0])
		if isGone(err) {
			return a.diagnoseGone(ctx, args[0], *format, err)
		}
		if err != nil {
			return err
		}

		examiner := doctor.Doctor{
			Client:      a.client,
			Log:         doctor.LogsOf(a.core),
			Reach:       a.reachHead,
			KernelKills: a.kernelKills,
			Timeout:     *timeout,
		}
		report := examiner.Examine(ctx, object)
		a.addRecordedFindings(ctx, object, &report)
		return a.printReport(*format, report)
	})
	return command
}

// printReport fails if anything is wrong.
func (a *app) printReport(format string, report doctor.Report) error {
	if err := a.printData(format, report, func() { a.drawHarmlessly(func() { a.drawReport(report) }) }); err != nil {
		return err
	}
	if len(report.Findings) > 0 {
		return exitFailed
	}
	return nil
}

func (a *app) drawReport(report doctor.Report) {
	a.drawTree(report.Tree, "", "")

	switch {
	case len(report.Findings) > 0:
		for _, finding := range report.Findings {
			a.drawFinding(finding)
		}
	case report.Tree.Health == doctor.Waiting:
		a.print("\nNothing is wrong so far: it is still on its way.")
	default:
		a.print("\nNothing is wrong.")
	}

	if len(report.Unchecked) > 0 {
		a.print("These could not be read: %s.", strings.Join(report.Unchecked, ", "))
	}
}

func (a *app) drawFinding(finding doctor.Finding) {
	a.print("\n%s, in %s", finding.Cause, finding.Where)
	for line := range strings.SplitSeq(strings.TrimSpace(finding.Problem), "\n") {
		a.print("  %s", line)
	}
	for _, line := range finding.Log {
		a.print("  | %s", line)
	}
	a.print("  Cure: %s", finding.Cure)
}

// drawTree puts branch before the node's own line, and indent before those of its children.
func (a *app) drawTree(node *doctor.Node, branch, indent string) {
	a.print("%s%s %s %s: %s", branch, healthMarks[node.Health], node.Kind, node.Name, node.State)

	children := childrenToDraw(node)
	for i, child := range children {
		if i == len(node.Children)-1 {
			a.drawTree(child, indent+"└─ ", indent+"   ")
		} else {
			a.drawTree(child, indent+"├─ ", indent+"│  ")
		}
	}
	if hidden := len(node.Children) - len(children); hidden > 0 {
		a.print("%s└─ and %d more", indent, hidden)
	}
}

// childrenToDraw picks the least healthy pods of a large group.
func childrenToDraw(node *doctor.Node) []*doctor.Node {
	if node.Kind != doctor.KindGroup || len(node.Children) <= podsDrawn {
		return node.Children
	}
	pods := slices.SortedStableFunc(slices.Values(node.Children), func(a, b *doctor.Node) int {
		return slices.Index(worstFirst, a.Health) - slices.Index(worstFirst, b.Health)
	})
	return pods[:podsDrawn]
}
