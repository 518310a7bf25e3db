// Package servers finds the server that a database or a role names, and says whether its namespace
// may use it. An error that a person can read in a status is an engine.Verdict.
package servers

import (
	"cmp"
	"context"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/secrets"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// Reference names a Postgres, or a PostgresServer, which has no namespace.
type Reference struct {
	Kind string
	client.ObjectKey
}

func (r Reference) String() string {
	return r.Kind + " " + strings.TrimPrefix(r.ObjectKey.String(), "/")
}

// ReferenceIn reads spec.server by itself, so that a resource that no longer decodes can be deleted.
func ReferenceIn(resource *unstructured.Unstructured) Reference {
	field := func(name string) string { return kube.Field[string](resource, "spec", "server", name) }
	if field("kind") == v1.ServerKind.Kind {
		return Reference{v1.ServerKind.Kind, client.ObjectKey{Name: field("name")}}
	}
	return Reference{v1.PostgresKind.Kind, client.ObjectKey{Namespace: cmp.Or(field("namespace"), resource.GetNamespace()), Name: field("name")}}
}

// Endpoint is how applications reach a server: facts.endpoint in rules/role/input.cue.
type Endpoint struct {
	Host     string `json:"host"`
	Port     string `json:"port"`
	SSLMode  string `json:"sslmode"`
	Database string `json:"database"`
	CA       string `json:"ca"`
	// Verify is the sslmode that checks the server's certificate, if one can.
	Verify string `json:"verify"`
	// Pooler is the host of the cluster's pooler, if it has one.
	Pooler string `json:"pooler,omitempty"`
}

// Server is a server that was found. Nothing has connected to it yet.
type Server struct {
	SQL          *catalog.Server
	Endpoint     Endpoint
	Reserved     catalog.Reserved
	Installation string
	// Inherit is true if marks of another installation came with its data.
	Inherit bool
	// Name is that of a PostgresServer, of which several can describe one server.
	Name string
	// Exclusive is true for one of pgsteady's clusters.
	Exclusive bool
	// Supply is what such a cluster does for extensions.
	Supply catalog.Supply
	// Privileged is true if the namespace that asked for it is.
	Privileged bool
}

// Directory shares one pool among all who use a server. It is safe for concurrent use.
type Directory struct {
	// Cache holds servers, clusters, namespaces and the objects of clusters.
	Cache   client.Reader
	Live    client.Reader
	Secrets *secrets.Reader
	// Namespaces are those that the cache covers, or none for all.
	Namespaces []string
	// TunnelThrough, if set, is the API server through which clusters are reached, for an operator
	// that has no route to their Services.
	TunnelThrough *rest.Config

	pools       catalog.Servers
	loginsMutex sync.Mutex
	logins      map[Reference]clusterLogin
}

// Find returns the server of a database or a role, if its namespace may use that.
func (d *Directory) Find(ctx context.Context, resource *unstructured.Unstructured) (*Server, error) {
	privileged, err := d.admit(ctx, ReferenceIn(resource), resource.GetNamespace())
	if err != nil {
		return nil, err
	}
	server, err := d.Open(ctx, ReferenceIn(resource))
	if err == nil {
		server.Privileged = privileged
	}
	return server, err
}

// FindToRevoke is Find for taking access away, which a former tenant needs no consent for.
func (d *Directory) FindToRevoke(ctx context.Context, resource *unstructured.Unstructured) (*Server, error) {
	if _, isExcluded := d.Exclusion(ctx, ReferenceIn(resource), resource.GetNamespace()); isExcluded {
		return d.Open(ctx, ReferenceIn(resource))
	}
	return d.Find(ctx, resource)
}

// Open returns a server, whoever asks.
func (d *Directory) Open(ctx context.Context, reference Reference) (*Server, error) {
	if reference.Kind == v1.PostgresKind.Kind {
		return d.openCluster(ctx, reference)
	}
	outside, err := readServer[v1.PostgresServer](ctx, d.Cache, reference)
	if err != nil {
		return nil, err
	}
	return d.Outside(ctx, outside)
}

// Forget closes the connections to a server that was deleted.
func (d *Directory) Forget(reference Reference) {
	d.pools.Forget(reference.String())
	d.loginsMutex.Lock()
	defer d.loginsMutex.Unlock()
	delete(d.logins, reference)
}

// Close closes all connections.
func (d *Directory) Close() { d.pools.Close() }

func readServer[T any](ctx context.Context, reader client.Reader, reference Reference) (*T, error) {
	server, err := read[T](ctx, reader, v1.GroupVersion.WithKind(reference.Kind), reference.ObjectKey)
	if apierrors.IsNotFound(err) {
		return nil, engine.Reconciling(v1.ReasonWaitingForServer, "waiting for %s, which does not exist", reference)
	}
	return server, err
}

// read goes by way of unstructured, which is what the cache holds.
func read[T any](ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, name client.ObjectKey) (*T, error) {
	object, err := kube.Get(ctx, reader, kind, name)
	if err != nil {
		return nil, err
	}
	return kube.Decode[T](object)
}
