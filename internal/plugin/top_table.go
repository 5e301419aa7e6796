package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/usage"
)

const (
	unknownCell = "?"
	// maxCell and maxProblem bound text that other users or their heads have chosen.
	maxCell    = 128
	maxProblem = 600
)

func (t *top) printTable(report topReport) {
	if len(report.Items) == 0 {
		t.say("No Ray clusters were found.")
		return
	}

	out := printers.GetNewTabWriter(t.Out)
	printRow := func(namespace string, cells ...string) {
		if t.allNamespaces {
			cells = slices.Insert(cells, 0, namespace)
		}
		_, _ = fmt.Fprintln(out, strings.Join(cells, "\t"))
	}

	printRow("NAMESPACE", "NAME", "OWNER", "PODS", "CPU USED/HELD", "GPU USED/HELD", "MEMORY USED/HELD", "IDLE")
	for _, item := range report.Items {
		owner := cmp.Or(printable(item.Owner, maxCell), "<none>")
		front := []string{item.target(), owner, strconv.Itoa(item.Pods)}
		printRow(item.Namespace, slices.Concat(front, amountCells(item.Used, item.Held), []string{item.idleCell()})...)
	}

	total := report.Total
	used := &total.Used
	if total.Unknown == len(report.Items) {
		used = nil
	}
	printRow("", slices.Concat([]string{"TOTAL", "", strconv.Itoa(total.Pods)}, amountCells(used, total.Held))...)
	_ = out.Flush()

	t.sayProblems(report.Items)
	if used != nil && total.Unknown > 0 {
		t.say("The total of what is used leaves out the rows with %q.", unknownCell)
	}
}

// sayProblems gives one line for each cause, however many objects share it.
func (t *top) sayProblems(items []topItem) {
	affected := map[string][]topItem{}
	for _, item := range items {
		if item.Problem != "" {
			affected[item.Problem] = append(affected[item.Problem], item)
		}
	}

	for _, problem := range slices.Sorted(maps.Keys(affected)) {
		first := affected[problem][0]
		subject := first.target()
		if t.allNamespaces {
			subject += " in " + first.Namespace
		}
		if others := len(affected[problem]) - 1; others > 0 {
			subject += fmt.Sprintf(" and %d more", others)
		}
		t.say("Ray could not be asked about %s: %s", subject, printable(problem, maxProblem))
	}
}

// target is as other commands take it.
func (i topItem) target() string { return strings.ToLower(i.Kind) + "/" + printable(i.Name, maxCell) }

func (i topItem) idleCell() string {
	switch i.State {
	case stateIdle:
		return duration.HumanDuration(time.Duration(*i.IdleSeconds) * time.Second)
	case stateUnknown:
		return unknownCell
	}
	return strings.ToLower(i.State)
}

func amountCells(used *usage.Amounts, held usage.Amounts) []string {
	format := func(a usage.Amounts) []string {
		return []string{decimal(a.CPU), decimal(a.GPU), decimal(a.MemoryGiB) + "Gi"}
	}

	cells := []string{unknownCell, unknownCell, unknownCell}
	if used != nil {
		cells = format(*used)
	}
	for i, text := range format(held) {
		cells[i] += "/" + text
	}
	return cells
}

func decimal(number float64) string {
	return strconv.FormatFloat(math.Round(number*100)/100, 'f', -1, 64)
}

// printable keeps text from breaking the table, or from commanding the terminal.
func printable(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, clip.Text(text, limit))
}
