package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/cli/overview"
	"github.com/pgsteady/pgsteady/internal/cli/repository"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/manifest"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

type backupsFlags struct {
	kubeFlags

	format string
	files  []string
}

func backupsCommand() *cobra.Command {
	var f backupsFlags
	command := &cobra.Command{
		Use:   "backups CLUSTER",
		Short: "List the backups, and the times that can be restored",
		Long: "List what a cluster's repository holds. A member reads it, or else a Job that this command creates and removes.\n" +
			"For a cluster that has gone and left nothing, give its manifest; the Secret with the keys must be there.",
		Example:           "  pgsteady backups shop\n  pgsteady backups shop -f cluster.yaml -o json",
		Args:              oneCluster,
		ValidArgsFunction: f.completing(clustersAndKept),
		RunE:              f.connected(f.run),
	}
	addChoice(command, &f.format, "output", "o", "the format", "text", "json")
	command.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "a `file` or directory with the cluster's manifest, or - for standard input")
	return f.attachTo(command)
}

func (f *backupsFlags) run(command *cobra.Command, c *connection, args []string) error {
	inventory, err := f.list(command, c, c.key(args[0]))
	if err != nil {
		return fmt.Errorf("backups of %s: %w", args[0], err)
	}
	if f.format == "json" {
		return printJSON(command.OutOrStdout(), inventory)
	}
	_, err = fmt.Fprint(command.OutOrStdout(), overview.InventoryText(inventory))
	return err
}

func (f *backupsFlags) list(command *cobra.Command, c *connection, name client.ObjectKey) (protocol.Inventory, error) {
	ctx := command.Context()
	state, err := cluster.Read(ctx, c.client, name)
	resource := state.Resource
	switch {
	case len(f.files) > 0:
		resource, err = f.inManifest(command, name)
	case apierrors.IsNotFound(err):
		resource, err = repository.Kept(ctx, c.client, name)
	case err == nil && resource.Spec.Backup != nil:
		if inventory, err := repository.List(ctx, c.server, state); !errors.Is(err, repository.ErrNoAgent) {
			return inventory, err
		}
	}
	if err != nil || resource.Spec.Backup == nil {
		return protocol.Inventory{}, cmp.Or(err, errors.New("it has no spec.backup"))
	}
	command.PrintErrln("No member can be asked, so a Job reads the repository.")
	return repository.ListInJob(ctx, c.server, c.client, resource)
}

// inManifest keeps the manifest's namespace, from which the default path of its repository follows.
func (f *backupsFlags) inManifest(command *cobra.Command, name client.ObjectKey) (*v1.Postgres, error) {
	documents, err := manifest.Read(f.files, inputOf(command))
	for _, document := range documents {
		if object := document.Object; object.GroupVersionKind() == v1.PostgresKind && object.GetName() == name.Name {
			if err := manifest.Admit(command.Context(), object, name.Namespace); err != nil {
				return nil, fmt.Errorf("%s: %w", document, err)
			}
			return kube.Decode[v1.Postgres](object)
		}
	}
	return nil, cmp.Or(err, errors.New("the input has no Postgres of that name"))
}
