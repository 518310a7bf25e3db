package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/internal/migrate"
)

// awaitCRDs returns the API server's groups. CRDs that were applied with the operator take a moment to be served.
func awaitCRDs(ctx context.Context, server *rest.Config, served []migrate.Predecessor) ([]string, error) {
	lister, err := discovery.NewDiscoveryClientForConfig(server)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	wanted := requiredKinds()
	for _, predecessor := range served {
		wanted = append(wanted, predecessor.Kinds()...)
	}
	err = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 10*time.Second, true, func(context.Context) (done bool, err error) {
		wanted, err = missingKinds(ctx, lister, wanted)
		return len(wanted) == 0, err
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded) && len(wanted) > 0 && wanted[0].Group == v1.GroupVersion.Group:
		return nil, fmt.Errorf("%s lacks pgsteady's CRDs, such as %s: run kubectl apply --server-side -f deploy/crds", server.Host, wanted[0].Kind)
	case errors.Is(err, context.DeadlineExceeded) && len(wanted) > 0:
		return nil, fmt.Errorf("%s lacks the kinds that --serve is for, such as %s: run kubectl apply --server-side -f deploy/predecessors", server.Host, wanted[0].GroupKind())
	case err != nil:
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

// missingKinds looks for each one, since an older installation has only some.
func missingKinds(ctx context.Context, lister *discovery.DiscoveryClient, kinds []schema.GroupVersionKind) (missing []schema.GroupVersionKind, err error) {
	for _, kind := range kinds {
		served, err := lister.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err != nil || !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Kind == kind.Kind }) {
			missing = append(missing, kind)
		}
	}
	return missing, nil
}
