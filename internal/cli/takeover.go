package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/request"
	"github.com/pgsteady/pgsteady/internal/cli/takeover"
	"github.com/pgsteady/pgsteady/internal/migrate"
)

type takeoverFlags struct {
	requestFlags

	rules       ruleFlags
	zalando     *migrate.Zalando
	name, image string
	cutover     bool
}

func takeoverCommand() *cobra.Command {
	f := takeoverFlags{zalando: migrate.NewZalando()}
	command := &cobra.Command{
		Use:   "takeover POSTGRESQL",
		Short: "Take over a running cluster of Zalando's operator",
		Long: "Look at a live cluster, and change nothing. Print the manifest to commit, and on standard error what carries over,\n" +
			"differs and blocks. Once that manifest is applied, --cutover has its members take the old ones' place.",
		Example: "  pgsteady takeover acid-shop > shop.yaml\n  pgsteady takeover acid-shop --cutover",
		Args:    cobra.ExactArgs(1),
		RunE: f.connected(func(command *cobra.Command, c *connection, args []string) error {
			if f.cutover {
				return f.cutOver(command, c, args[0])
			}
			return f.examine(command, c, args[0])
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&f.cutover, "cutover", false, "stop the old cluster, and serve in its place")
	flags.StringVar(&f.name, "name", "", "the `name` of the Postgres (default: the old one less its team, or with -pg)")
	flags.StringVar(&f.image, "image", "", "an `image` of your own for the members")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "how long to wait for the cutover; 0 is for ever")
	flags.StringVar(&f.zalando.SecretName, "zalando-secret-name", f.zalando.SecretName, "the `pattern` of the names of Secrets, as in secret_name_template")
	f.rules.addTo(flags)
	return f.attachTo(command)
}

// examine prints no manifest while anything blocks, so that none is committed by a script.
func (f *takeoverFlags) examine(command *cobra.Command, c *connection, old string) error {
	compiled, err := f.rules.compile()
	if err != nil {
		return err
	}
	next, err := f.zalando.Successor(command.Context(), compiled, c.client, c.key(old), f.name)
	if err != nil {
		return err
	}
	next.Resource.Spec.Image = cmp.Or(f.image, next.Resource.Spec.Image)
	report, err := takeover.Examine(command.Context(), c.server, c.client, compiled, next)
	if err != nil {
		return err
	}
	if report.Print(command.ErrOrStderr()); len(report.Blocks) > 0 {
		return errors.New(old + " cannot be taken over as it is")
	}
	return writeYAML(command.OutOrStdout(), []*unstructured.Unstructured{report.Manifest()})
}

func (f *takeoverFlags) cutOver(command *cobra.Command, c *connection, old string) error {
	var clusters v1.PostgresList
	if err := c.client.List(command.Context(), &clusters, client.InNamespace(c.namespace)); err != nil {
		return err
	}
	for _, cluster := range clusters.Items {
		if source := cluster.Spec.Source; source != nil && source.Takeover != nil && string(source.Takeover.Zalando) == old && (f.name == "" || f.name == cluster.Name) {
			return f.run(command, c, cluster.Name, func(ctx context.Context, r request.Requester) (string, error) { return r.TakeOver(ctx) })
		}
	}
	return fmt.Errorf("no Postgres in the namespace %s takes %s over; first apply what this prints: pgsteady takeover %[2]s", c.namespace, old)
}
