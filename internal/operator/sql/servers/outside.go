package servers

import (
	"context"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// Outside returns a server that runs elsewhere, whoever asks.
func (d *Directory) Outside(ctx context.Context, resource *v1.PostgresServer) (*Server, error) {
	spec, reference := resource.Spec, Reference{v1.ServerKind.Kind, client.ObjectKey{Name: resource.Name}}
	name := client.ObjectKey{Namespace: string(spec.AdminSecret.Namespace), Name: string(spec.AdminSecret.Name)}
	secret, err := d.Secrets.Get(ctx, name)
	if apierrors.IsNotFound(err) {
		return nil, engine.Reconciling(v1.ReasonWaitingForSecret, "waiting for Secret %s, the administrator of %s", name, reference)
	}
	if err != nil {
		return nil, err
	}
	config := adminpool.Config{
		Host: spec.Host, Port: uint16(spec.Port), MaintenanceDatabase: string(spec.MaintenanceDatabase), SSLMode: spec.SSLMode,
		User: string(secret.Data["username"]), Password: string(secret.Data["password"]), CA: string(secret.Data["ca.crt"]),
	}
	if config.User == "" || config.Password == "" {
		return nil, engine.Stalled(v1.ReasonInvalidSecret, "Secret %s, the administrator of %s, needs the keys username and password", name, reference)
	}
	server := &Server{
		Endpoint:     Endpoint{Host: spec.Host, Port: strconv.Itoa(int(spec.Port)), SSLMode: spec.SSLMode, Database: config.MaintenanceDatabase, CA: config.CA},
		Reserved:     catalog.Reserved{Administrator: config.User, MaintenanceDatabase: config.MaintenanceDatabase, Major: int(resource.Status.Version)},
		Installation: spec.Installation, Name: resource.Name,
	}
	if strings.HasPrefix(spec.SSLMode, "verify-") {
		server.Endpoint.Verify, server.Endpoint.SSLMode = spec.SSLMode, "require" // To verify, libpq wants a file, and a uri must work alone.
	}
	if server.Installation == "" {
		system, err := d.namespace(ctx, metav1.NamespaceSystem)
		if err != nil {
			return nil, err
		}
		server.Installation = string(system.UID)
	}
	server.SQL, err = d.pools.Get(reference.String(), config)
	return server, err
}
