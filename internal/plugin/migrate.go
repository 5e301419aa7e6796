package plugin

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/printers"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/migrate"
)

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "List what Heliostat would refuse or change; change nothing, and exit with 1 if it would refuse anything",
		Args:  cobra.NoArgs,
	}
	loadSettings := settingsFlag(command)
	format := formatFlag(command)
	command.Flags().BoolP("all-namespaces", "A", true, "Check every namespace, as is done unless --namespace is given.")
	account := command.Flags().String("operator-account", "",
		"The service account whose rights to check, as NAMESPACE/NAME. The default is that of the running operator.")

	command.RunE = a.connected(func(ctx context.Context, _ []string) error {
		settings, err := loadSettings()
		if err != nil {
			return err
		}
		accounts, err := parseAccount(*account)
		if err != nil {
			return err
		}
		namespace, err := a.namespaceToCheck(ctx, command.Flags())
		if err != nil {
			return err
		}
		items, objects, err := migrate.Check(ctx, a.client, namespace, settings)
		if err != nil {
			return err
		}

		// Not everyone who may read the objects may ask about another account's rights.
		missingRights, err := a.checkOperatorsRights(ctx, accounts, namespace, settings)
		if err != nil {
			a.say("The operator's rights were not checked: %v", err)
		}
		items = append(items, missingRights...)

		if err := a.printData(*format, items, func() { a.printItems(items, objects) }); err != nil {
			return err
		}
		if slices.ContainsFunc(items, func(item migrate.Item) bool { return item.Action == migrate.Refuse }) {
			return exitFailed
		}
		return nil
	})
	return command
}

// namespaceToCheck is "" for all. A user who may not see them all, and has not asked to, gets the context's.
func (a *app) namespaceToCheck(ctx context.Context, flags *pflag.FlagSet) (string, error) {
	// An older KubeRay has no RayCronJob, and the check does without it.
	needs := []need{
		onKind("list", rayv1.KindRayCluster),
		onKind("list", rayv1.KindRayJob),
		onKind("list", rayv1.KindRayService),
	}
	namespace := *a.flags.Namespace
	err := a.require(ctx, namespace, needs...)
	if err == nil || namespace != "" || flags.Changed("all-namespaces") {
		return namespace, err
	}

	a.say("Only the namespace %s is checked, because you may not read them all.", a.namespace())
	return a.namespace(), a.require(ctx, a.namespace(), needs...)
}

func (a *app) printItems(items []migrate.Item, objects int) {
	out := printers.GetNewTabWriter(a.Out)
	if len(items) > 0 {
		_, _ = fmt.Fprintln(out, "WOULD\tNAMESPACE\tOBJECT\tDETAILS")
	}
	for _, item := range items {
		details := printers.EscapeTerminal(item.Message)
		_, _ = fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", item.Action, item.Namespace, item.Object, details)
	}
	_ = out.Flush()

	a.print("%d objects were checked, with %d findings.", objects, len(items))
}
