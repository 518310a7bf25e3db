package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

var (
	errNoCluster    = errors.New("no Kubernetes cluster")
	errNoCRDs       = errors.New("pgsteady's CRDs are not installed")
	errTooFewRights = errors.New("too few rights")
)

// kubeFlags are kubectl's own flags, such as --context and --namespace.
type kubeFlags struct {
	config *genericclioptions.ConfigFlags
}

// A connection is to the API server that the flags name.
type connection struct {
	server *rest.Config
	// client has no cache, and knows Kubernetes' kinds and ours.
	client    client.Client
	namespace string
	// namespaceGiven tells --namespace from the context's default.
	namespaceGiven bool
}

func (f *kubeFlags) addTo(flags *pflag.FlagSet) {
	f.config = genericclioptions.NewConfigFlags(true)
	f.config.CacheDir = nil // Nothing is cached.
	f.config.AddFlags(flags)
}

func (f *kubeFlags) connect(ctx context.Context) (*connection, error) {
	c, err := f.connectToAny()
	if err == nil {
		err = requireCRDs(ctx, c.server)
	}
	return c, err
}

// connectToAny does not yet ask whether the API server answers, or has the CRDs.
func (f *kubeFlags) connectToAny() (*connection, error) {
	log.SetLogger(logr.Discard()) // Without a logger, controller-runtime prints a stack trace after a while.
	server, err := f.server()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoCluster, err)
	}
	c := &connection{server: server}
	if c.namespace, c.namespaceGiven, err = f.config.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, fmt.Errorf("finding the namespace: %w", err)
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), v1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	c.client, err = client.New(server, client.Options{Scheme: kinds})
	return c, err
}

func (f *kubeFlags) server() (*rest.Config, error) {
	server, err := f.config.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	if server.Host == clientcmd.ClusterDefaults.Server && !f.names(server.Host) {
		return nil, errors.New("none is configured: set KUBECONFIG, or give --kubeconfig or --context")
	}
	server.QPS = -1 // The API server's own fairness does that better.
	server.WarningHandler = rest.NoWarnings{}
	return server, nil
}

// names tells a server that the user chose from the local port that kubectl falls back on.
func (f *kubeFlags) names(host string) bool {
	file, _ := f.config.ToRawKubeConfigLoader().RawConfig() // It has been read once already.
	for _, cluster := range file.Clusters {
		if cluster.Server == host {
			return true
		}
	}
	return *f.config.APIServer == host
}

func requireCRDs(ctx context.Context, server *rest.Config) error {
	lister, err := discovery.NewDiscoveryClientForConfig(server)
	if err == nil {
		_, err = lister.ServerResourcesForGroupVersionWithContext(ctx, v1.GroupVersion.String())
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w on %s: install the operator, or choose another --context", errNoCRDs, server.Host)
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return explain(err)
	}
	return fmt.Errorf("%w answers at %s: %w", errNoCluster, server.Host, err)
}

// explain puts the cause in front of an error that comes of missing rights or a missing CRD. Others pass unchanged.
func explain(err error) error {
	var unknown *meta.NoKindMatchError
	switch {
	case errors.Is(err, errTooFewRights), errors.Is(err, errNoCRDs):
		return err
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w: %w", errTooFewRights, err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w: the API server does not accept your credentials: %w", errTooFewRights, err)
	case errors.As(err, &unknown) && unknown.GroupKind.Group == v1.GroupVersion.Group:
		return fmt.Errorf("%w, or are older than this program: %w", errNoCRDs, err)
	}
	return err
}
