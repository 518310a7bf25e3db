package operator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/deploy"
)

// awaitCRDs returns the API server's groups. CRDs that were applied with the operator take a moment to be served.
func awaitCRDs(ctx context.Context, server *rest.Config) ([]string, error) {
	lister, err := discovery.NewDiscoveryClientForConfig(server)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", server.Host, err)
	}
	var missing []string
	err = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 10*time.Second, true, func(context.Context) (done bool, err error) {
		missing, err = missingCRDs(ctx, lister)
		return len(missing) == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) && len(missing) > 0 {
		return nil, fmt.Errorf("%s lacks pgsteady's CRDs (%s): run kubectl apply --server-side -f deploy/crds",
			server.Host, strings.Join(missing, ", "))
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
	served, err := lister.ServerResourcesForGroupVersionWithContext(ctx, v1.GroupVersion.String())
	if apierrors.IsNotFound(err) {
		served = &metav1.APIResourceList{}
	} else if err != nil {
		return nil, err
	}
	prefix := "crds/" + v1.GroupVersion.Group + "_"
	files, err := fs.Glob(deploy.CRDs, prefix+"*.yaml")
	var missing []string
	for _, file := range files {
		plural := strings.TrimSuffix(strings.TrimPrefix(file, prefix), ".yaml")
		if !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Name == plural }) {
			missing = append(missing, plural)
		}
	}
	return missing, err
}
