package cli

import (
	"context"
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

	format string
}

func statusCommand() *cobra.Command {
	var f statusFlags
	command := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show a cluster on one screen",
		Long: "Show a cluster's members, their lag and pending restarts, its backups and certificates, and what needs attention.\n" +
			"The name can be left out if the namespace has only one.",
		Example:           "  pgsteady status shop\n  pgsteady status shop -n production -o json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: f.completing(clusterNames),
		RunE:              f.connected(f.run),
	}
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	return f.attachTo(command)
}

func (f *statusFlags) run(command *cobra.Command, c *connection, args []string) error {
	name, err := namedOrOnly(command.Context(), c, args)
	if err != nil {
		return err
	}
	state, err := cluster.Read(command.Context(), c.client, c.key(name))
	if err != nil {
		return err
	}
	out, summary := command.OutOrStdout(), overview.Of(state)
	if f.format == "json" {
		return printJSON(out, summary)
	}
	_, err = fmt.Fprint(out, summary.Text(colour.For(out)))
	return err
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
