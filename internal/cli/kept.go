package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/discovery"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/kept"
)

type keptFlags struct {
	kubeFlags

	format             string
	allNamespaces, yes bool
}

func keptCommand() *cobra.Command {
	var f keptFlags
	command := &cobra.Command{
		Use:     "kept",
		Short:   "List the data that deleted resources have left",
		Long:    "List the volumes, credentials and state that deleted resources have left. The same manifest would bring them back.",
		Example: "  pgsteady kept --all-namespaces\n  pgsteady kept remove shop",
		Args:    cobra.NoArgs,
		RunE:    f.withStore(f.list),
	}
	command.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	command.AddCommand(keptRemoveCommand())
	return f.attachTo(command)
}

func keptRemoveCommand() *cobra.Command {
	var f keptFlags
	command := &cobra.Command{
		Use:   "remove [KIND/]NAME",
		Short: "Destroy the data that a deleted resource has left",
		Long: "Delete the claims, Secrets and ConfigMaps of a deleted resource, after a confirmation. It refuses while the\n" +
			"resource exists or a pod uses the data. Backups stay.",
		Example:           "  pgsteady kept remove shop\n  pgsteady kept remove PostgresRole/billing --yes",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: f.completing(keptNames),
		RunE:              f.withStore(f.remove),
	}
	command.Flags().BoolVar(&f.yes, "yes", false, "do not ask")
	return f.attachTo(command)
}

// withStore needs no CRDs, since data outlasts an uninstallation.
func (f *keptFlags) withStore(run func(command *cobra.Command, store kept.Store, namespace string, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := f.connect(command.Context())
		if err != nil && !errors.Is(err, errNoCRDs) {
			return err
		}
		store, err := c.store()
		if err != nil {
			return err
		}
		return explain(run(command, store, c.namespace, args))
	}
}

func (c *connection) store() (kept.Store, error) {
	kinds, err := discovery.NewDiscoveryClientForConfig(c.server)
	return kept.Store{Client: c.client, Discovery: kinds}, err
}

func keptNames(ctx context.Context, c *connection, args []string) (names []string, err error) {
	store, err := c.store()
	if err != nil || len(args) > 0 {
		return nil, err
	}
	all, err := store.List(ctx, c.namespace)
	for _, data := range all {
		names = append(names, nameIn(data))
	}
	return names, err
}

func nameIn(data kept.Data) string {
	_, name, _ := strings.Cut(data.Resource, "/")
	return name
}

func (f *keptFlags) list(command *cobra.Command, store kept.Store, namespace string, _ []string) error {
	where := "the namespace " + namespace
	if f.allNamespaces {
		namespace, where = "", "any namespace"
	}
	all, err := store.List(command.Context(), namespace)
	switch {
	case err != nil:
		return err
	case f.format == "json":
		return printJSON(command.OutOrStdout(), all)
	case len(all) == 0:
		command.PrintErrf("Nothing is kept in %s.\n", where)
		return nil
	}
	return writeKept(command.OutOrStdout(), all)
}

func writeKept(out io.Writer, all []kept.Data) error {
	columns := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(columns, "NAMESPACE\tRESOURCE\tCLAIMS\tSIZE\tSECRETS\tCONFIGMAPS\tIN USE")
	for _, data := range all {
		count, size := map[string]int{}, resource.Quantity{}
		for _, object := range data.Objects {
			if count[object.Kind]++; object.Size != nil {
				size.Add(*object.Size)
			}
		}
		fmt.Fprintf(columns, "%s\t%s\t%d\t%s\t%d\t%d\t%s\n", data.Namespace, data.Resource,
			count["PersistentVolumeClaim"], &size, count["Secret"], count["ConfigMap"], cmp.Or(data.InUse, "no"))
	}
	err := columns.Flush()
	for _, data := range all {
		if data.Usable {
			fmt.Fprintf(out, "%s in %s was not revoked, and can still log in. To end that, apply it again without Retain, and then delete it.\n", data.Resource, data.Namespace)
		}
	}
	return err
}

func (f *keptFlags) remove(command *cobra.Command, store kept.Store, namespace string, args []string) error {
	data, err := store.Find(command.Context(), namespace, args[0])
	if err == nil && !f.yes {
		question := fmt.Sprintf("%s in the namespace %s has left:\n", data.Resource, data.Namespace)
		for _, object := range data.Objects {
			question += "  " + object.Kind + " " + object.Name + "\n"
		}
		if err = confirm(command, question+colour.For(command.ErrOrStderr()).Red("This cannot be undone."), nameIn(data), "delete them"); err != nil {
			err = fmt.Errorf("nothing is removed: %w", err)
		}
	}
	if err != nil {
		return err
	}
	return store.Remove(command.Context(), data, func(object kept.Object) {
		fmt.Fprintf(command.OutOrStdout(), "Deleted %s %s\n", object.Kind, object.Name)
	})
}
