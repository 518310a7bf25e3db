package servers

import (
	"context"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/kube"
	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/internal/operator/cluster"
	"github.com/pgsteady/pgsteady/internal/operator/cluster/credentials"
	"github.com/pgsteady/pgsteady/internal/operator/sql/desired"
	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

const (
	administrator = "pgsteady"
	postgresPort  = 5432
)

// clusterLogin is the operator's certificate, which is stored nowhere. A new one also means new
// connections, so it lasts only as long as the primary does.
type clusterLogin struct {
	primary     string
	certificate pki.KeyPair
}

func (d *Directory) openCluster(ctx context.Context, reference Reference) (*Server, error) {
	resource, err := readServer[v1.Postgres](ctx, d.Cache, reference)
	switch {
	case err != nil:
		return nil, err
	case resource.DeletionTimestamp != nil:
		return nil, engine.Reconciling(v1.ReasonWaitingForServer, "%s is being deleted", reference)
	case resource.Spec.Paused:
		return nil, engine.Reconciling(v1.ReasonServerPaused, "nothing changes while %s has spec.paused set", reference)
	case resource.Status.Standby != nil:
		return nil, engine.Reconciling(v1.ReasonWaitingForServer, "waiting for %s, a standby, to be promoted", reference)
	case resource.Status.Primary == "":
		return nil, engine.Reconciling(v1.ReasonWaitingForServer, "waiting for %s to have a primary", reference)
	}
	config, err := d.clusterConfig(ctx, reference, resource.Status.Primary)
	if err != nil {
		return nil, err
	}
	server := &Server{
		Endpoint:     d.endpointOf(ctx, resource, config),
		Reserved:     catalog.Reserved{Administrator: administrator, Major: int(resource.Status.Version)},
		Exclusive:    true,
		Supply:       desired.Supply(resource),
		Installation: resource.Status.Installation, Inherit: resource.Status.Installation != "",
	}
	server.SQL, err = d.pools.Get(reference.String(), config)
	return server, err
}

func (d *Directory) endpointOf(ctx context.Context, resource *v1.Postgres, config adminpool.Config) Endpoint {
	endpoint := Endpoint{Host: config.Host, Port: strconv.Itoa(postgresPort), SSLMode: "require", Database: "postgres", CA: config.CA}
	if resource.Spec.Pooler != nil {
		endpoint.Pooler = resource.Name + "-pooler." + resource.Namespace + ".svc"
	}
	var served string
	name := client.ObjectKey{Namespace: resource.Namespace, Name: credentials.MembersSecret(resource.Name)}
	if mounted, err := read[corev1.Secret](ctx, d.Cache, kube.SecretKind, name); err == nil && config.SSLMode != "" {
		served = string(mounted.Data["server.crt"])
	}
	endpoint.Verify = pki.VerifyMode(served, endpoint.Host)
	return endpoint
}

// OwnCluster returns the spec of a resource's cluster, if that is in its own namespace.
func (d *Directory) OwnCluster(ctx context.Context, resource *unstructured.Unstructured) (v1.PostgresSpec, error) {
	reference := ReferenceIn(resource)
	if reference.Kind != v1.PostgresKind.Kind || reference.Namespace != resource.GetNamespace() {
		return v1.PostgresSpec{}, nil
	}
	own, err := readServer[v1.Postgres](ctx, d.Cache, reference)
	if err != nil {
		return v1.PostgresSpec{}, err
	}
	return own.Spec, nil
}

// Awaiting returns the endpoint of a role's cluster if that cluster's own pods use the role's Secret, and otherwise nil.
func (d *Directory) Awaiting(ctx context.Context, role *unstructured.Unstructured, secret string) (*Endpoint, error) {
	reference := ReferenceIn(role)
	if reference.Kind != v1.PostgresKind.Kind || reference.Namespace != role.GetNamespace() {
		return nil, nil
	}
	resource, err := readServer[v1.Postgres](ctx, d.Cache, reference)
	if err != nil || resource.DeletionTimestamp != nil || resource.Spec.Paused || !credentials.MembersUse(resource, secret) {
		return nil, err
	}
	config, err := d.clusterConfig(ctx, reference, resource.Status.Primary)
	if err != nil {
		return nil, err
	}
	return new(d.endpointOf(ctx, resource, config)), nil
}

func (d *Directory) clusterConfig(ctx context.Context, reference Reference, primary string) (adminpool.Config, error) {
	name := client.ObjectKey{Namespace: reference.Namespace, Name: credentials.AuthoritySecret(reference.Name)}
	secret, err := read[corev1.Secret](ctx, d.Cache, kube.SecretKind, name)
	if apierrors.IsNotFound(err) {
		err = engine.Reconciling(v1.ReasonWaitingForServer, "waiting for %s to have its Secret %s", reference, name.Name)
	}
	if err != nil {
		return adminpool.Config{}, err
	}
	authority := pki.KeyPair{Certificate: string(secret.Data[corev1.TLSCertKey]), Key: string(secret.Data[corev1.TLSPrivateKeyKey])}
	certificate, err := d.certificate(reference, primary, authority)
	config := adminpool.Config{
		Host: reference.Name + "-rw." + reference.Namespace + ".svc", User: administrator,
		CA: authority.Certificate, ClientCertificate: certificate.Certificate, ClientKey: certificate.Key,
	}
	name.Name = credentials.MembersSecret(reference.Name)
	if mounted, err := read[corev1.Secret](ctx, d.Cache, kube.SecretKind, name); err == nil && len(pki.Split(string(mounted.Data[credentials.TrustKey]))) > 1 {
		// The user's own certificate need not have the Service's name.
		config.CA, config.SSLMode = string(mounted.Data[credentials.TrustKey]), "verify-ca"
	}
	if d.TunnelThrough != nil {
		config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return kube.DialPod(ctx, d.TunnelThrough, client.ObjectKey{Namespace: reference.Namespace, Name: primary}, postgresPort)
		}
	}
	return config, err
}

func (d *Directory) certificate(reference Reference, primary string, authority pki.KeyPair) (pki.KeyPair, error) {
	d.loginsMutex.Lock()
	defer d.loginsMutex.Unlock()
	login := d.logins[reference]
	if login.primary != primary {
		login = clusterLogin{primary: primary}
	}
	var err error
	if login.certificate, err = pki.EnsureCertificate(login.certificate, authority, pki.Subject{Role: administrator}, pki.CertificateLifetime, time.Now()); err != nil {
		return pki.KeyPair{}, err
	}
	if d.logins == nil {
		d.logins = map[Reference]clusterLogin{}
	}
	d.logins[reference] = login
	return login.certificate, nil
}

// ClusterIsGone reports whether a resource's server is a cluster that is being deleted, or has been.
// What a cluster declared never reaches into a successor of the same name.
func (d *Directory) ClusterIsGone(ctx context.Context, resource *unstructured.Unstructured) (bool, error) {
	reference := ReferenceIn(resource)
	if reference.Kind != v1.PostgresKind.Kind {
		return false, nil
	}
	live, err := read[metav1.PartialObjectMetadata](ctx, d.Live, v1.PostgresKind, reference.ObjectKey)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	owner := metav1.GetControllerOf(resource)
	return live.DeletionTimestamp != nil || owner != nil && cluster.Is(owner) && owner.Name == live.Name && owner.UID != live.UID, nil
}
