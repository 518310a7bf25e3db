package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/request"
)

func rotateCommand() *cobra.Command {
	var f requestFlags
	var grace string
	command := &cobra.Command{
		Use:   "rotate (role/NAME | CLUSTER)",
		Short: "Give a role, or a cluster's superuser, a new password",
		Long: "Ask the operator for a rotation, and wait until the Secret has the new login. The former username and password\n" +
			"work until the grace ends. With --grace 0s the username stays, and every former password fails at once.",
		Example: "  pgsteady rotate role/billing-app\n  pgsteady rotate shop --grace 10m",
		PreRunE: func(*cobra.Command, []string) error {
			if !regexp.MustCompile(`^([0-9]{1,4}[dhms]){0,4}$`).MatchString(grace) {
				return fmt.Errorf("--grace %s: give a time such as 0s, 90m or 7d", grace)
			}
			return nil
		},
	}
	command.Flags().StringVar(&grace, "grace", "", "for what `time` the former credentials work (default: the spec's, or 24h)")
	f.asking(command, 5*time.Minute, func(ctx context.Context, r request.Requester) (string, error) {
		switch kind, name, hasKind := strings.Cut(r.Cluster.Name, "/"); {
		case !hasKind:
			return r.RotateSuperuser(ctx, v1.Period(grace))
		case regexp.MustCompile(`^(?i:(pg|postgres)?roles?)$`).MatchString(kind):
			return r.RotateRole(ctx, name, v1.Period(grace))
		}
		return "", errRotateWhat
	})
	command.ValidArgsFunction = f.completing(clustersAndRoles)
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errRotateWhat
		}
		return nil
	}
	return command
}

var errRotateWhat = errors.New("give role/NAME for a PostgresRole, or the name of one cluster for its superuser")
