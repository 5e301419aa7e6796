package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/optional"
)

// listing is one kind of `get`.
type listing struct {
	words []string
	kind  schema.GroupVersionKind
	// columns are separated by commas. Those after a | are for -o wide.
	columns string
	// rows gives an object's rows: those for one name, or with "" all.
	rows func(object *unstructured.Unstructured, name string) [][]any
}

func rowsOf[T any](rows func(*T, string) [][]any) func(*unstructured.Unstructured, string) [][]any {
	return func(object *unstructured.Unstructured, name string) [][]any {
		typed := new(T)
		if text, err := object.MarshalJSON(); err != nil || json.Unmarshal(text, typed) != nil {
			return nil
		}
		return rows(typed, name)
	}
}

type getter struct {
	*app
	listing
	formats                  *genericclioptions.PrintFlags
	name, cluster, selector  string
	all, watching, noHeaders bool
	// shown has each object's last rows, so that a watch repeats none.
	shown map[string]string
}

func (a *app) getCommand() *cobra.Command {
	get := group("get", "List clusters, jobs, services, worker groups and nodes", a.tokenCommand())
	get.Aliases = []string{"list"}
	for _, l := range listings {
		g := &getter{app: a, listing: l, formats: genericclioptions.NewPrintFlags(""), shown: map[string]string{}}
		command := &cobra.Command{Use: l.words[0] + " [NAME]", Aliases: l.words[1:], Short: "List " + l.words[1], Args: cobra.MaximumNArgs(1), RunE: a.connected(g.run)}
		g.formats.AddFlags(command)
		command.Flag("output").Usage = strings.Replace(command.Flag("output").Usage, "(", "(wide, ", 1)
		flags := command.Flags()
		flags.BoolVarP(&g.all, "all-namespaces", "A", false, "List in every namespace.")
		flags.BoolVarP(&g.watching, "watch", "w", false, "Go on printing changes.")
		flags.BoolVar(&g.noHeaders, "no-headers", false, "Leave out the table's heading.")
		flags.StringVarP(&g.selector, "selector", "l", "", "A label selector.")
		if slices.Equal(l.words, spellings(l.kind.Kind)) {
			command.ValidArgsFunction = a.completeNames(l.kind.Kind)
		} else {
			a.clusterFlag(command, &g.cluster, "List those of this cluster only.")
		}
		get.AddCommand(command)
	}
	return get
}

func (a *app) tokenCommand() *cobra.Command {
	return &cobra.Command{Use: "token [TYPE/]NAME", Short: "Print a cluster's auth token", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			cluster, err := a.clusterOf(ctx, args[0])
			if err != nil {
				return err
			}
			token, err := a.token(ctx, cluster)
			if err != nil {
				return err
			} else if token == "" {
				return fmt.Errorf("RayCluster %s has no token: set spec.authOptions, or create it with --auth", cluster.Name)
			}
			a.print("%s", token)
			return nil
		})}
}

func (g *getter) options() (*client.ListOptions, error) {
	selector := g.selector
	if g.kind.Kind == "Pod" {
		selector = strings.TrimPrefix(selector+","+rayv1.LabelNodeType+" in (head,worker),"+rayv1.LabelCluster, ",")
	}
	parsed, err := labels.Parse(selector)
	return &client.ListOptions{Namespace: g.scope(g.all), LabelSelector: parsed}, err
}

func (g *getter) matches(object *unstructured.Unstructured) bool {
	cluster := object.GetName()
	if g.kind.Kind == "Pod" {
		cluster = object.GetLabels()[rayv1.LabelCluster]
	}
	return (g.cluster == "" || g.cluster == cluster) && len(g.rows(object, g.name)) > 0
}

func (g *getter) run(ctx context.Context, args []string) error {
	g.name = strings.Join(args, "")
	options, err := g.options()
	if err != nil {
		return err
	}
	show, err := g.printer()
	if err != nil {
		return err
	}
	list := optional.ListOf(g.kind)
	if err := g.client.List(ctx, list, options); err != nil {
		return err
	}
	list.Items = slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool { return !g.matches(&object) })
	switch {
	case len(list.Items) == 0 && g.name != "" && !g.watching:
		return apierrors.NewNotFound(schema.GroupResource{Resource: g.words[1]}, g.name)
	case len(list.Items) == 0 && g.tabular() && !g.watching:
		g.say("No %s found.", g.words[1])
	case len(list.Items) == 1 && g.name != "":
		err = show(&list.Items[0])
	default:
		err = show(list)
	}
	if err != nil || !g.watching {
		return err
	}
	_, err = watchtools.Until(ctx, list.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
		return g.client.Watch(ctx, optional.ListOf(g.kind), options, &client.ListOptions{Raw: &raw})
	}}, func(event watch.Event) (bool, error) {
		object, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error {
			return false, apierrors.FromObject(event.Object)
		} else if !ok || !g.matches(object) {
			return false, nil
		}
		if event.Type == watch.Deleted {
			delete(g.shown, string(object.GetUID()))
		}
		return false, show(object)
	})
	return err
}

func (g *getter) tabular() bool {
	return !g.formats.OutputFlagSpecified() || *g.formats.OutputFormat == "" || *g.formats.OutputFormat == "wide"
}

func (g *getter) printer() (func(runtime.Object) error, error) {
	if !g.tabular() {
		printer, err := g.formats.ToPrinter()
		return func(object runtime.Object) error { return printer.PrintObj(object, g.Out) }, err
	}
	var table metav1.Table
	for priority, part := range strings.Split(g.columns, "|") {
		for name := range strings.SplitSeq(part, ",") {
			table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: name, Priority: int32(priority)})
		}
	}
	// One writer for a whole watch keeps its columns in line.
	out, printer := printers.GetNewTabWriter(g.Out), printers.NewTablePrinter(printers.PrintOptions{Wide: *g.formats.OutputFormat == "wide", NoHeaders: g.noHeaders})
	return func(objects runtime.Object) error {
		table.Rows = nil
		add := func(item runtime.Object) error {
			object := item.(*unstructured.Unstructured)
			rows := g.rows(object, g.name)
			if text := fmt.Sprint(rows); g.shown[string(object.GetUID())] != text {
				g.shown[string(object.GetUID())] = text
				for _, cells := range rows {
					table.Rows = append(table.Rows, metav1.TableRow{Cells: cells})
				}
			}
			return nil
		}
		if list, ok := objects.(*unstructured.UnstructuredList); ok {
			_ = list.EachListItem(add)
		} else {
			_ = add(objects)
		}
		if err := printer.PrintObj(table.DeepCopy(), out); err != nil {
			return err
		}
		return out.Flush()
	}, nil
}
