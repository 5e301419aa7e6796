package plugin

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/owner"
)

// getter is one `get`.
type getter struct {
	*app
	listing
	formats *genericclioptions.PrintFlags

	name          string
	cluster       string
	selector      string
	allNamespaces bool
	watching      bool
	noHeaders     bool
	owner         ownerFilter

	ownerOf func(metav1.Object) string

	// shown has each object's last rows, so that a watch repeats none.
	shown map[types.UID]string
}

// showFunc prints one unstructured object, or a list of them.
type showFunc func(runtime.Object) error

func (a *app) getCommand() *cobra.Command {
	get := parentCommand("get", "List clusters, jobs, services, pools, worker groups and nodes", a.tokenCommand())
	get.Aliases = []string{"list"}
	for _, listing := range listings {
		get.AddCommand(a.listingCommand(listing))
	}
	return get
}

func (a *app) listingCommand(listing listing) *cobra.Command {
	g := &getter{
		app:     a,
		listing: listing,
		formats: genericclioptions.NewPrintFlags(""),
		ownerOf: owner.Of,
		shown:   map[types.UID]string{},
	}
	command := &cobra.Command{
		Use:     listing.words[0] + " [NAME]",
		Aliases: listing.words[1:],
		Short:   "List " + listing.plural(),
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.connected(g.run),
	}

	g.formats.AddFlags(command)
	output := command.Flag("output")
	output.Usage = strings.Replace(output.Usage, "(", "(wide, ", 1)

	flags := command.Flags()
	flags.BoolVarP(&g.allNamespaces, "all-namespaces", "A", false, "List in every namespace.")
	flags.BoolVarP(&g.watching, "watch", "w", false, "Keep printing changes.")
	flags.BoolVar(&g.noHeaders, "no-headers", false, "Leave out the table's heading.")
	flags.StringVarP(&g.selector, "selector", "l", "", "A label selector.")
	g.owner.bind(command)
	if listing.withinCluster {
		a.clusterFlag(command, &g.cluster, "List only this cluster's "+listing.plural()+".")
	} else {
		command.ValidArgsFunction = a.completeNames(listing.kind.Kind)
	}
	return command
}

func (g *getter) run(ctx context.Context, args []string) error {
	g.name = optionalArg(args)
	options, err := g.listOptions()
	if err != nil {
		return err
	}
	show, err := g.chooseFormat()
	if err != nil {
		return err
	}

	if err := g.require(ctx, options.Namespace, g.needs()...); err != nil {
		return err
	}
	if err := g.owner.resolve(ctx, g.client); err != nil {
		return err
	}
	usesOwners := g.tabular() || g.owner.given()
	if g.kind == podKind && usesOwners {
		g.ownerOf = g.nodeOwners(ctx, options.Namespace)
	}

	list := optional.ListOf(g.kind)
	if err := g.client.List(ctx, list, options); err != nil {
		return err
	}
	list.Items = slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool { return !g.matches(&object) })
	if err := g.showList(list, show); err != nil {
		return err
	}

	if !g.watching {
		return nil
	}
	return g.showChanges(ctx, options, list.GetResourceVersion(), show)
}

func (g *getter) needs() []need {
	toList := onKind("list", g.kind.Kind)
	if g.kind == podKind {
		toList = toListPods
	}

	needs := []need{toList}
	if g.watching {
		needs = append(needs, need{verb: "watch", group: toList.group, resource: toList.resource})
	}
	// A pod's owner is its cluster's.
	if g.kind == podKind && g.owner.given() {
		needs = append(needs, onKind("list", rayv1.KindRayCluster))
	}
	return needs
}

func (g *getter) listOptions() (*client.ListOptions, error) {
	text := g.selector
	if g.kind == podKind {
		const rayPods = rayv1.LabelNodeType + " in (head,worker)," + rayv1.LabelCluster
		text = strings.TrimPrefix(text+","+rayPods, ",")
	}
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, err
	}

	options := &client.ListOptions{LabelSelector: selector}
	if !g.allNamespaces {
		options.Namespace = g.namespace()
	}
	return options, nil
}

// rowsOf gives those of an object's rows that the command line asks for.
func (g *getter) rowsOf(object *unstructured.Unstructured) []row {
	madeBy := g.ownerOf(object)
	if !g.owner.admits(madeBy) {
		return nil
	}

	rows := g.rows(object)
	for _, r := range rows {
		r["owner"] = madeBy
	}
	return slices.DeleteFunc(rows, func(r row) bool {
		otherName := g.name != "" && r["name"] != g.name
		otherCluster := g.cluster != "" && r["cluster"] != g.cluster
		return otherName || otherCluster
	})
}

func (g *getter) matches(object *unstructured.Unstructured) bool { return len(g.rowsOf(object)) > 0 }

func (g *getter) showList(list *unstructured.UnstructuredList, show showFunc) error {
	nothingToShow := len(list.Items) == 0 && !g.watching
	switch {
	case nothingToShow && g.name != "":
		return apierrors.NewNotFound(schema.GroupResource{Resource: g.plural()}, g.name)
	case nothingToShow && g.tabular():
		g.say("No %s found.", g.plural())
		return nil
	case len(list.Items) == 1 && g.name != "":
		return show(&list.Items[0])
	}
	return show(list)
}

// showChanges watches from a resource version on, until ctx ends.
func (g *getter) showChanges(ctx context.Context, options *client.ListOptions, since string, show showFunc) error {
	source := &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return g.client.Watch(ctx, optional.ListOf(g.kind), options, &client.ListOptions{Raw: &raw})
		},
	}
	_, err := watchtools.Until(ctx, since, source, func(event watch.Event) (bool, error) {
		return false, g.showEvent(event, show)
	})
	return err
}

func (g *getter) showEvent(event watch.Event, show showFunc) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	object, ok := event.Object.(*unstructured.Unstructured)
	if !ok || !g.matches(object) {
		return nil
	}
	if event.Type == watch.Deleted {
		delete(g.shown, object.GetUID()) // a deletion is shown even if the rows are the same
	}
	return show(object)
}

func (g *getter) wide() bool { return *g.formats.OutputFormat == "wide" }

func (g *getter) tabular() bool {
	return !g.formats.OutputFlagSpecified() || *g.formats.OutputFormat == "" || g.wide()
}

func (g *getter) chooseFormat() (showFunc, error) {
	if g.tabular() {
		return g.asTable(), nil
	}
	printer, err := g.formats.ToPrinter()
	if err != nil {
		return nil, err
	}
	return func(object runtime.Object) error { return printer.PrintObj(object, g.Out) }, nil
}
