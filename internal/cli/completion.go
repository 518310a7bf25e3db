package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
)

// completionTimeout keeps a cluster that is away from freezing the shell.
const completionTimeout = 5 * time.Second

// A completer lists what could follow some arguments.
type completer func(ctx context.Context, c *connection, args []string) ([]string, error)

// completing offers nothing after an error, since a shell has no place to show one.
func (f *kubeFlags) completing(list completer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		*f.config.Timeout = completionTimeout.String()
		var names []string
		if c, err := f.connectToAny(); err == nil {
			names, _ = list(command.Context(), c, args)
		}
		return startingWith(typed, names)
	}
}

func (f *kubeFlags) completeContexts(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	file, _ := f.config.ToRawKubeConfigLoader().RawConfig()
	return startingWith(typed, slices.Sorted(maps.Keys(file.Contexts)))
}

func startingWith(typed string, names []string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The flag's name is wrong.
	}
}

func clusterNames(ctx context.Context, c *connection, args []string) ([]string, error) {
	if len(args) > 0 {
		return nil, nil
	}
	return c.namesOf(ctx, v1.PostgresKind)
}

// clustersAndKept adds the deleted clusters, as far as the user may see what they have left.
func clustersAndKept(ctx context.Context, c *connection, args []string) ([]string, error) {
	names, err := clusterNames(ctx, c, args)
	left, _ := keptNames(ctx, c, args)
	for _, name := range left {
		if name, isCluster := strings.CutPrefix(name, v1.PostgresKind.Kind+"/"); isCluster {
			names = append(names, name)
		}
	}
	return names, err
}

func clustersAndRoles(ctx context.Context, c *connection, args []string) ([]string, error) {
	if len(args) > 0 {
		return nil, nil
	}
	names, clustersErr := c.namesOf(ctx, v1.PostgresKind)
	roles, rolesErr := c.namesOf(ctx, v1.RoleKind)
	for _, role := range roles {
		names = append(names, "role/"+role)
	}
	return names, errors.Join(clustersErr, rolesErr)
}

func namespaceNames(ctx context.Context, c *connection, _ []string) ([]string, error) {
	return c.namesOf(ctx, corev1.SchemeGroupVersion.WithKind("Namespace"))
}

// memberNames lists members of the cluster that the first argument names.
func memberNames(wanted func(cluster.Member) bool) completer {
	return func(ctx context.Context, c *connection, args []string) (names []string, err error) {
		if len(args) == 0 {
			return nil, nil
		}
		state, err := cluster.Read(ctx, c.client, c.key(args[0]))
		if err != nil {
			return nil, err
		}
		for _, member := range state.Describe() {
			if wanted(member) {
				names = append(names, member.Name)
			}
		}
		return names, nil
	}
}

func (c *connection) namesOf(ctx context.Context, kind schema.GroupVersionKind) (names []string, err error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err = c.client.List(ctx, list, client.InNamespace(c.namespace))
	for _, object := range list.Items {
		names = append(names, object.Name)
	}
	return names, err
}
