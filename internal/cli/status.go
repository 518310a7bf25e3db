package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

type statusFlags struct {
	kubeFlags

	format               string
	allNamespaces, watch bool
}

func statusCommand() *cobra.Command {
	var f statusFlags
	command := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show a cluster on one screen, or the fleet",
		Long: "Show a cluster's members, their lag, disks and slots, its backups and certificates, what waits for what, and what\n" +
			"needs attention. The name can be left out if the namespace has only one. With -A, show all clusters, worst first.",
		Example: "  pgsteady status shop\n  pgsteady status shop -n production -o json\n  pgsteady status -A --watch",
		Args: func(command *cobra.Command, args []string) error {
			if f.allNamespaces && len(args) > 0 {
				return errors.New("give a name or --all-namespaces, not both")
			}
			return cobra.MaximumNArgs(1)(command, args)
		},
		ValidArgsFunction: f.completing(clusterNames),
		RunE:              f.connected(f.run),
	}
	command.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "show a line for every cluster, worst first")
	command.Flags().BoolVarP(&f.watch, "watch", "w", false, "show each change, until Ctrl-C")
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	return f.attachTo(command)
}

func (f *statusFlags) run(command *cobra.Command, c *connection, args []string) error {
	if f.allNamespaces {
		return show(command, f, func(ctx context.Context) (overview.Fleet, error) { return overview.ReadFleet(ctx, c.client) })
	}
	name, err := namedOrOnly(command.Context(), c, args)
	if err != nil {
		return err
	}
	return show(command, f, func(ctx context.Context) (overview.Overview, error) { return c.overview(ctx, name) })
}

// A view is one cluster, or the fleet.
type view interface{ Text(colour.Palette) string }

func show[View view](command *cobra.Command, f *statusFlags, read func(context.Context) (View, error)) error {
	if f.watch {
		return watch(command, f.format == "json", read)
	}
	out := command.OutOrStdout()
	summary, err := read(command.Context())
	switch {
	case err != nil:
		return err
	case f.format == "json":
		return printJSON(out, summary)
	}
	_, err = fmt.Fprint(out, summary.Text(colour.For(out)))
	return err
}

// overview needs only the rights for reading, and names what it lacks without the others.
func (c *connection) overview(ctx context.Context, name string) (overview.Overview, error) {
	state, err := cluster.Read(ctx, c.client, c.key(name))
	if err != nil {
		return overview.Overview{}, err
	}
	summary := overview.Of(state)
	if pods := state.Members.Sorted(); len(pods) > 0 && c.mayNotExec(ctx, pods[0].Name) {
		summary.Unread = append(summary.Unread, "disks, slots and connections: you may not create pods/exec")
	} else {
		summary.AddUsage(ctx, c.server, pods)
	}
	summary.AddDependents(ctx, c.client, state.Resource)
	return summary, nil
}

func namedOrOnly(ctx context.Context, c *connection, args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	switch names, err := c.namesOf(ctx, v1.PostgresKind); {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fmt.Errorf("the namespace %s has no Postgres", c.namespace)
	case len(names) > 1:
		return "", fmt.Errorf("name one of %s", strings.Join(names, ", "))
	default:
		return names[0], nil
	}
}
