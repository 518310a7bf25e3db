package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/pgsteady/pgsteady/internal/cli/colour"
	"github.com/pgsteady/pgsteady/internal/cli/logs"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/members"
)

type logsFlags struct {
	kubeFlags

	reader            logs.Reader
	format, sinceTime string
	since             time.Duration
	members           []string
}

func logsCommand() *cobra.Command {
	var f logsFlags
	command := &cobra.Command{
		Use:   "logs CLUSTER",
		Short: "Print the logs of all members, merged in time",
		Long: "Print what the agent, Patroni and PostgreSQL have logged on every member, oldest first. A line that shows no level\n" +
			"is printed at every level.",
		Example:           "  pgsteady logs shop --level warn --since 1h\n  pgsteady logs shop --member shop-1 --previous\n  pgsteady logs shop --tail 20 --follow -o json",
		Args:              oneCluster,
		ValidArgsFunction: f.completing(clusterNames),
		PreRunE:           func(*cobra.Command, []string) error { return f.check() },
		RunE:              f.connected(f.run),
	}
	flags := command.Flags()
	addChoice(command, &f.reader.Level, "level", "", "the least level", logs.Levels...)
	flags.DurationVar(&f.since, "since", 0, "only what is newer than this, such as 10m")
	flags.StringVar(&f.sinceTime, "since-time", "", "only what follows this `time`, with its zone")
	flags.IntVar(&f.reader.Tail, "tail", -1, "only so many of the last records that have the level; -1 is all")
	flags.BoolVarP(&f.reader.Options.Follow, "follow", "f", false, "go on with new records, until Ctrl-C")
	flags.BoolVarP(&f.reader.Options.Previous, "previous", "p", false, "read each member's container before the present one")
	flags.StringSliceVar(&f.members, "member", nil, "only the members of these `names`")
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	command.MarkFlagsMutuallyExclusive("since", "since-time")
	command.MarkFlagsMutuallyExclusive("follow", "previous")
	completeFlag(command, "member", f.completing(memberNames(func(cluster.Member) bool { return true })))
	return f.attachTo(command)
}

func (f *logsFlags) check() error {
	switch {
	case f.since < 0:
		return fmt.Errorf("--since %s: give a time such as 10m", f.since)
	case f.since > 0:
		f.reader.Options.SinceSeconds = new(int64(math.Ceil(f.since.Seconds())))
	case f.sinceTime != "":
		when, err := parseTime("--since-time", f.sinceTime)
		f.reader.Options.SinceTime = &metav1.Time{Time: when}
		return err
	}
	return nil
}

func (f *logsFlags) run(command *cobra.Command, c *connection, args []string) error {
	core, err := corev1client.NewForConfig(c.server)
	if err != nil {
		return err
	}
	out, reader := command.OutOrStdout(), f.reader
	palette := colour.For(out)
	reader.Pods, reader.Options.Container = core.Pods(c.namespace), members.Container
	reader.Members = func(ctx context.Context) ([]string, error) { return f.pods(ctx, c, args[0]) }
	reader.Notice = func(text string) { command.PrintErrln("Warning:", colour.Escape(text)) }
	reader.Print = func(record logs.Record) (err error) {
		if f.format == "json" {
			_, err = io.WriteString(out, record.JSON())
		} else {
			_, err = io.WriteString(out, record.Text(palette))
		}
		return err
	}
	return reader.Read(command.Context())
}

// pods includes a member that has no pod, so that its absence is reported.
func (f *logsFlags) pods(ctx context.Context, c *connection, name string) ([]string, error) {
	names, err := memberNames(func(cluster.Member) bool { return true })(ctx, c, []string{name})
	switch stranger := slices.IndexFunc(f.members, func(member string) bool { return !slices.Contains(names, member) }); {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, errors.New(name + " is hibernated, and has no logs")
	case stranger >= 0:
		return nil, fmt.Errorf("%s is not a member; there are %s", f.members[stranger], strings.Join(names, ", "))
	}
	return slices.DeleteFunc(names, func(member string) bool { return len(f.members) > 0 && !slices.Contains(f.members, member) }), nil
}
