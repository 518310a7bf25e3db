package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgsteady/pgsteady/internal/cli/request"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

func reinitCommand() *cobra.Command {
	var f requestFlags
	var yes bool
	command := &cobra.Command{
		Use:   "reinit CLUSTER MEMBER",
		Short: "Rebuild a replica from the primary",
		Long: "Ask, and have a replica set its data aside and clone the primary. The old data is deleted only if the primary\n" +
			"has all of its commits. It refuses the primary, and any replica while no primary serves. A timeout or Ctrl-C\n" +
			"withdraws a request that has not begun.",
		Example: "  pgsteady reinit shop shop-1\n  pgsteady reinit shop shop-1 --yes",
	}
	command.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return f.askingOfMember(command, 24*time.Hour, replicaNames, func(ctx context.Context, r request.Requester, member string) (string, error) {
		return r.Reinit(ctx, member, func() error {
			if yes {
				return nil
			}
			return confirm(command, fmt.Sprintf("%s in the namespace %s stops, and copies all of the primary's data.", member, r.Cluster.Namespace), member, "rebuild it")
		})
	})
}

func fenceCommand() *cobra.Command {
	var f requestFlags
	var lift bool
	command := &cobra.Command{
		Use:   "fence CLUSTER MEMBER",
		Short: "Stop PostgreSQL in a replica, and keep its pod for inspection",
		Long: "Stop PostgreSQL in a replica until you lift the fence. Nothing restarts, rebuilds or removes that member meanwhile,\n" +
			"and rollouts and switchovers wait. It refuses the primary, which you switch over first, and any replica while no\n" +
			"primary serves. After a timeout or Ctrl-C, the request stands.",
		Example: "  pgsteady fence shop shop-1\n  pgsteady fence shop shop-1 --lift",
	}
	command.Flags().BoolVar(&lift, "lift", false, "end the fence, and wait until the member serves")
	candidates := func(state cluster.State) []string {
		if lift {
			return state.AskedFences()
		}
		return replicaNames(state)
	}
	return f.askingOfMember(command, 10*time.Minute, candidates, func(ctx context.Context, r request.Requester, member string) (string, error) {
		if lift {
			return r.Lift(ctx, member)
		}
		return r.Fence(ctx, member)
	})
}

func replicaNames(state cluster.State) (names []string) {
	for _, member := range state.Describe() {
		if !member.Primary {
			names = append(names, member.Name)
		}
	}
	return names
}

type askOfMember func(ctx context.Context, r request.Requester, member string) (outcome string, err error)

// askingOfMember is asking with a member as the second argument, for which it offers the candidates.
func (f *requestFlags) askingOfMember(command *cobra.Command, timeout time.Duration, candidates func(cluster.State) []string, ask askOfMember) *cobra.Command {
	f.asking(command, timeout, func(ctx context.Context, r request.Requester) (string, error) {
		return ask(ctx, r, command.Flags().Arg(1))
	})
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) != 2 || slices.Contains(args, "") {
			return fmt.Errorf("give the names of a cluster and of one of its members, as in: %s shop shop-1", command.CommandPath())
		}
		return nil
	}
	command.ValidArgsFunction = f.completing(func(ctx context.Context, c *connection, args []string) ([]string, error) {
		if len(args) != 1 {
			return clusterNames(ctx, c, args)
		}
		state, err := cluster.Read(ctx, c.client, c.key(args[0]))
		if err != nil {
			return nil, err
		}
		return candidates(state), nil
	})
	return command
}
