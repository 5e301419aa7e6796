package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

const (
	namespacesAtOnce = 8
	// maxName is more than any name or ID has.
	maxName = 300
)

func (r *historyRequest) list(ctx context.Context, query history.Query) error {
	namespaces, err := r.namespacesToList(ctx)
	if err != nil {
		return err
	}
	runs, err := r.runsInAll(ctx, namespaces, query)
	if err != nil {
		return err
	}

	if err := r.printData(*r.format, runs, func() { r.printRuns(runs.Items) }); err != nil {
		return err
	}
	if runs.Total > len(runs.Items) {
		r.say("These are the latest %d of %d runs: --limit 0 lists all.", len(runs.Items), runs.Total)
	}
	return nil
}

func (r *historyRequest) namespacesToList(ctx context.Context) ([]string, error) {
	if !r.allNamespaces {
		return []string{r.namespace()}, nil
	}
	namespaces, err := r.history.Namespaces(ctx)
	if err == nil && len(namespaces) == 0 {
		return nil, historyclient.ErrNoHistory
	}
	return namespaces, err
}

// runsInAll gives the latest runs of several namespaces together.
func (r *historyRequest) runsInAll(ctx context.Context, namespaces []string, query history.Query) (history.List[history.Summary], error) {
	pages := make([]history.List[history.Summary], len(namespaces))
	var group errgroup.Group
	group.SetLimit(namespacesAtOnce)
	for i, namespace := range namespaces {
		group.Go(func() (err error) {
			pages[i], err = r.runsIn(ctx, namespace, query)
			if r.allNamespaces && errors.Is(err, historyclient.ErrNoHistory) {
				return nil // the namespace has just been deleted
			}
			return err
		})
	}
	err := group.Wait()

	all := history.List[history.Summary]{Items: []history.Summary{}}
	for _, page := range pages {
		all.Items = append(all.Items, page.Items...)
		all.Total += page.Total
	}
	slices.SortStableFunc(all.Items, func(a, b history.Summary) int { return b.Start.Compare(a.Start) })
	if query.Limit > 0 {
		all.Items = all.Items[:min(len(all.Items), query.Limit)]
	}
	return all, err
}

func (r *historyRequest) printRuns(runs []history.Summary) {
	if len(runs) == 0 {
		r.say("No runs were found.")
		return
	}

	out := printers.GetNewTabWriter(r.Out)
	printRow := func(namespace string, cells ...string) {
		if r.allNamespaces {
			cells = slices.Insert(cells, 0, namespace)
		}
		for i, cell := range cells {
			cells[i] = cmp.Or(oneLine(cell, maxName), "<none>")
		}
		_, _ = fmt.Fprintln(out, strings.Join(cells, "\t"))
	}

	printRow("NAMESPACE", "ID", "KIND", "OUTCOME", "CAUSE", "STARTED", "DURATION", "ATTEMPTS", "OWNER")
	for _, run := range runs {
		started := duration.HumanDuration(time.Since(run.Start)) + " ago"
		printRow(run.Namespace, run.ID, run.Kind, string(run.Outcome), run.Cause,
			started, timeTaken(run.Start, run.End), strconv.Itoa(run.AttemptCount), run.Owner)
	}
	_ = out.Flush()
}

// timeTaken counts until now for what has not ended.
func timeTaken(start, end time.Time) string {
	if end.IsZero() {
		end = time.Now()
	}
	return duration.HumanDuration(end.Sub(start))
}
