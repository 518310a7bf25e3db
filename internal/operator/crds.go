package operator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/deploy"
	"github.com/pgsteady/pgsteady/internal/migrate"
)

// awaitCRDs returns the API server's groups. CRDs that were applied with the operator take a moment to be served.
func awaitCRDs(ctx context.Context, server *rest.Config, served []migrate.Predecessor) ([]string, error) {
	lister, err := discovery.NewDiscoveryClientForConfig(server)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	var missing, foreign []string
	err = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 10*time.Second, true, func(context.Context) (done bool, err error) {
		if missing, err = missingCRDs(ctx, lister); err == nil {
			foreign, err = missingKinds(ctx, lister, served)
		}
		return len(missing)+len(foreign) == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) && len(missing) > 0 {
		return nil, fmt.Errorf("%s lacks pgsteady's CRDs (%s): run kubectl apply --server-side -f deploy/crds",
			server.Host, strings.Join(missing, ", "))
	}
	if errors.Is(err, context.DeadlineExceeded) && len(foreign) > 0 {
		return nil, fmt.Errorf("%s lacks the kinds that --serve is for (%s): run kubectl apply --server-side -f deploy/predecessors",
			server.Host, strings.Join(foreign, ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	groups, err := lister.ServerGroupsWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	var names []string
	for _, group := range groups.Groups {
		names = append(names, group.Name)
	}
	return names, nil
}

// missingCRDs looks for each one, since an older installation has only some.
func missingCRDs(ctx context.Context, lister *discovery.DiscoveryClient) ([]string, error) {
	served, err := resourcesOf(ctx, lister, v1.GroupVersion)
	if err != nil {
		return nil, err
	}
	prefix := "crds/" + v1.GroupVersion.Group + "_"
	files, err := fs.Glob(deploy.CRDs, prefix+"*.yaml")
	var missing []string
	for _, file := range files {
		plural := strings.TrimSuffix(strings.TrimPrefix(file, prefix), ".yaml")
		if !slices.ContainsFunc(served, func(resource metav1.APIResource) bool { return resource.Name == plural }) {
			missing = append(missing, plural)
		}
	}
	return missing, err
}

func missingKinds(ctx context.Context, lister *discovery.DiscoveryClient, predecessors []migrate.Predecessor) (missing []string, err error) {
	for _, predecessor := range predecessors {
		for _, kind := range predecessor.Kinds() {
			served, err := resourcesOf(ctx, lister, kind.GroupVersion())
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(served, func(resource metav1.APIResource) bool { return resource.Kind == kind.Kind }) {
				missing = append(missing, kind.GroupKind().String())
			}
		}
	}
	return missing, nil
}

func resourcesOf(ctx context.Context, lister *discovery.DiscoveryClient, version schema.GroupVersion) ([]metav1.APIResource, error) {
	served, err := lister.ServerResourcesForGroupVersionWithContext(ctx, version.String())
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return served.APIResources, nil
}
