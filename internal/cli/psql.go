package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/util/exec"
	"k8s.io/utils/ptr"

	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

type psqlFlags struct {
	kubeFlags

	database, member string
	replica          bool
}

func psqlCommand() *cobra.Command {
	var f psqlFlags
	command := &cobra.Command{
		Use:   "psql CLUSTER [flags] [-- PSQL_ARGUMENTS]",
		Short: "Open a session on the primary or a replica",
		Long:  "Run psql inside a member, as the superuser, and end with its exit status.",
		Example: "  pgsteady psql shop\n  pgsteady psql shop --replica -d orders -- -c 'SELECT count(*) FROM sales'\n" +
			"  pgsteady psql shop -d orders -- -v ON_ERROR_STOP=1 < migration.sql",
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return oneCluster(command, args)
		},
		ValidArgsFunction: f.completing(clusterNames),
		RunE:              f.connected(f.run),
	}
	command.Flags().StringVarP(&f.database, "database", "d", "postgres", "the `name` of the database")
	command.Flags().BoolVar(&f.replica, "replica", false, "use the replica that lags least")
	command.Flags().StringVar(&f.member, "member", "", "use the member of this `name`")
	command.MarkFlagsMutuallyExclusive("replica", "member")
	completeFlag(command, "member", f.completing(memberNames(func(cluster.Member) bool { return true })))
	return f.attachTo(command)
}

func (f *psqlFlags) run(command *cobra.Command, c *connection, args []string) error {
	state, err := cluster.Read(command.Context(), c.client, c.key(args[0]))
	if err != nil {
		return err
	}
	member, err := f.choose(state.Describe())
	if err != nil && state.Resource.Spec.Hibernated {
		err = errors.New("it is hibernated")
	}
	if err != nil {
		return fmt.Errorf("no session on %s: %w", args[0], err)
	}
	// As an argument, a database with = in its name would be read as a connection string. A history
	// would be shared with the next person.
	environment := []string{"env", "PGDATABASE=" + f.database, "PSQL_HISTORY=/dev/null", "TERM=" + cmp.Or(os.Getenv("TERM"), "xterm")}
	err = kube.Exec{
		Pod: c.key(member), Container: "postgres", Args: slices.Concat(environment, []string{"psql"}, args[1:]),
		In: command.InOrStdin(), Out: command.OutOrStdout(), Err: command.ErrOrStderr(),
	}.Run(command.Context(), c.server)
	if _, hasSpoken := errors.AsType[exec.ExitError](err); hasSpoken || err == nil {
		command.SilenceErrors = true
		return err
	}
	if c.mayNotExec(command.Context(), member) {
		return fmt.Errorf("%w: %w", errTooFewRights, err)
	}
	return fmt.Errorf("running psql in %s: %w", member, err)
}

// mayNotExec has to ask, since a refused stream gives only text. It is false if the API server does not say.
func (c *connection) mayNotExec(ctx context.Context, pod string) bool {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: c.namespace, Verb: "create", Resource: "pods", Subresource: "exec", Name: pod,
	}
	return c.client.Create(ctx, review) == nil && !review.Status.Allowed
}

// choose lets a person into a named member or the primary whatever its state, to find out what is wrong.
func (f *psqlFlags) choose(members []cluster.Member) (string, error) {
	wanted, lack := func(m cluster.Member) bool { return m.Primary }, "no member is the primary"
	switch {
	case f.member != "":
		wanted, lack = func(m cluster.Member) bool { return m.Name == f.member }, f.member+" is not a member"
	case f.replica:
		wanted, lack = func(m cluster.Member) bool { return m.Serves && !m.Primary }, "no replica serves"
	}
	members = slices.DeleteFunc(members, func(m cluster.Member) bool { return !wanted(m) })
	if len(members) == 0 {
		return "", errors.New(lack)
	}
	lag := func(m cluster.Member) uint64 { return ptr.Deref(m.LagBytes, math.MaxUint64) }
	return slices.MinFunc(members, func(a, b cluster.Member) int { return cmp.Compare(lag(a), lag(b)) }).Name, nil
}
