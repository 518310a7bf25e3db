package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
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
		Long: "Delete the claims, Secrets and ConfigMaps of a deleted resource, or one of them, after a confirmation. It refuses\n" +
			"while the resource exists or a pod uses the data. It ends with what remains, such as the backups.",
		Example:           "  pgsteady kept remove shop\n  pgsteady kept remove PostgresRole/billing --yes\n  pgsteady kept remove pvc/pgsteady-shop-2",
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

// keptNames offers each resource by its bare name, and all that can be named by kind and name.
func keptNames(ctx context.Context, c *connection, args []string) (names []string, err error) {
	store, err := c.store()
	if err != nil || len(args) > 0 {
		return nil, err
	}
	all, err := store.List(ctx, c.namespace)
	for _, data := range all {
		names = append(names, path.Base(data.Resource))
		for _, object := range data.Objects {
			names = append(names, object.Resource, strings.ToLower(object.Kind)+"/"+object.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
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
	ctx := command.Context()
	data, err := store.Find(ctx, namespace, args[0])
	if err != nil {
		return err
	}
	describe := func(object kept.Object) string {
		if object.Resource != data.Resource {
			return fmt.Sprintf("%s, of its inline %s", object, object.Resource)
		}
		return object.String()
	}
	if !f.yes {
		question := fmt.Sprintf("Of what %s has left in the namespace %s, this deletes:\n", data.Resource, data.Namespace)
		for _, object := range data.Objects {
			question += "  " + describe(object) + "\n"
		}
		if err := confirm(command, question+colour.For(command.ErrOrStderr()).Red("This cannot be undone."), path.Base(args[0]), "delete them"); err != nil {
			return fmt.Errorf("nothing is removed: %w", err)
		}
	}
	remains, err := store.Remove(ctx, data, func(object kept.Object) { fmt.Fprintln(command.OutOrStdout(), "Deleted", describe(object)) })
	if len(remains) > 0 {
		command.PrintErrf("What remains:\n  %s\n", strings.Join(remains, "\n  "))
	} else if err == nil {
		command.PrintErrf("Nothing else is kept in the namespace %s.\n", namespace)
	}
	return err
}
