package sql

import (
	"cmp"
	"context"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// reconcileServer only reports. Databases and roles do not rely on it, but its status wakes them.
func (r *Reconciler) reconcileServer(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	resource, err := engine.Decode[v1.PostgresServer](pass)
	if err != nil {
		return engine.Verdict{}, err
	}
	status := &resource.Status
	server, err := r.Servers.Outside(ctx, resource)
	if err == nil {
		var major int
		major, err = server.SQL.Check(ctx)
		status.Installation, status.Version = server.Installation, cmp.Or(int32(major), status.Version)
	}
	return r.conclude(pass, cmp.Or(engine.SetStatus(pass, status), err), "the administrator can log in, and manage databases and roles")
}
