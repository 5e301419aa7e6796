package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyclient"
)

// historyRequest is one `history`.
type historyRequest struct {
	*app
	filter        runFilter
	allNamespaces bool
	format        *string
}

func (a *app) historyCommand() *cobra.Command {
	r := &historyRequest{app: a}
	command := &cobra.Command{
		Use:   "history [[TYPE/]NAME | ID]",
		Short: "List past runs, or say what happened to one",
		Long: "List the recorded runs of jobs and clusters, the latest first, or say what happened to one.\n" +
			"A name stands for its latest run among those that the flags choose.",
		Example: "  kubectl ray history --outcome failed --since 24h\n" +
			"  kubectl ray history train",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              a.connected(r.run),
	}
	r.filter.bind(command)
	r.format = formatFlag(command)
	command.Flags().BoolVarP(&r.allNamespaces, "all-namespaces", "A", false, "List in every namespace.")
	return command
}

func (r *historyRequest) run(ctx context.Context, args []string) error {
	if r.allNamespaces && len(args) > 0 {
		return errors.New("-A cannot be used with a name: choose the run's namespace with --namespace, or list with -A --name NAME")
	}
	if err := checkFormat(*r.format); err != nil {
		return err
	}
	query, err := r.filter.query()
	if err != nil {
		return err
	}
	if err := r.checkRights(ctx); err != nil {
		return err
	}
	if err := r.filter.owner.resolve(ctx, r.client); err != nil {
		return err
	}
	query.Owner = r.filter.owner.name
	if r.history == nil {
		return r.whyNoHistory()
	}

	if len(args) == 0 {
		err = r.list(ctx, query)
	} else {
		err = r.show(ctx, args[0], query)
	}
	if errors.Is(err, historyclient.ErrNoHistory) {
		return r.whyNoHistory()
	}
	return err
}

func (r *historyRequest) checkRights(ctx context.Context) error {
	if r.allNamespaces {
		return r.require(ctx, "", toFindHistory, toReadHistory)
	}
	return r.require(ctx, r.namespace(), toReadHistory)
}

func (r *historyRequest) whyNoHistory() error {
	where := "namespace " + r.namespace()
	if r.allNamespaces {
		where = "any namespace"
	}
	return fmt.Errorf("there is no history in %s: nothing has run there, or the chart's value history.enabled is off", where)
}

// runsIn also does what a query cannot, which is to choose the runs that have no owner.
func (r *historyRequest) runsIn(ctx context.Context, namespace string, query history.Query) (history.List[history.Summary], error) {
	if !r.filter.owner.given() || query.Owner != "" {
		return r.history.List(ctx, namespace, query)
	}

	query.Limit = 0
	runs, err := r.history.List(ctx, namespace, query)
	runs.Items = slices.DeleteFunc(runs.Items, func(run history.Summary) bool { return run.Owner != "" })
	runs.Total = len(runs.Items)
	return runs, err
}

// completeRuns offers the names and IDs of the latest runs.
func (a *app) completeRuns(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	const runsOffered = 100
	if err := a.connect(); err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	runs, _ := a.history.List(command.Context(), a.namespace(), history.Query{Limit: runsOffered})

	words := sets.New[string]()
	for _, run := range runs.Items {
		words.Insert(oneLine(run.Name, maxName), oneLine(run.ID, maxName))
	}
	return sets.List(words), cobra.ShellCompDirectiveNoFileComp
}
