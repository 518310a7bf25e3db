package sql

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/operator/sql/servers"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// DryRun returns the reconcilers of databases and roles for engine.RunOnce. They send no SQL, and call
// dropped for each database or role that they would drop, and revoked for each role that would only lose its login.
func (r *Reconciler) DryRun(dropped, revoked func()) []engine.Options {
	r.Recheck, r.justMet, r.limiter.Limit = time.Minute, cache.NewExpiring(), 1
	r.simulate = func(server *servers.Server) sqlServer { return simulatedServer{server.Reserved, dropped, revoked} }
	return r.databasesAndRoles()
}

// simulatedServer agrees to all that cannot be refused without a connection.
type simulatedServer struct {
	reserved         catalog.Reserved
	dropped, revoked func()
}

func (simulatedServer) Check(context.Context) (int, error) { return 0, nil }

func (s simulatedServer) CheckRole(_ context.Context, _ catalog.Identity, role catalog.Role) (bool, error) {
	return role.Adopt, role.Validate(s.reserved)
}

func (s simulatedServer) EnsureDatabase(ctx context.Context, _ catalog.Identity, database catalog.Database) (catalog.Changes, error) {
	if err := database.Validate(s.reserved); err != nil || database.Init == nil {
		return nil, err
	}
	scripts, err := database.Init.Read(ctx)
	for _, script := range scripts {
		if _, err := script.Statements(); err != nil {
			return nil, err
		}
	}
	return nil, err
}

func (s simulatedServer) EnsureRole(_ context.Context, _ catalog.Identity, role catalog.Role) (catalog.Changes, error) {
	return nil, role.Validate(s.reserved)
}

func (s simulatedServer) DropDatabase(context.Context, catalog.Identity, string) (catalog.Changes, error) {
	s.dropped()
	return nil, nil
}

func (s simulatedServer) DropRole(context.Context, catalog.Identity, string) (catalog.Changes, error) {
	s.dropped()
	return nil, nil
}

func (s simulatedServer) RevokeRole(context.Context, catalog.Identity, string) (catalog.Changes, error) {
	s.revoked()
	return nil, nil
}

func (s simulatedServer) SetSuspended(context.Context, catalog.Identity, bool) (catalog.Changes, error) {
	s.revoked()
	return nil, nil
}

func (simulatedServer) AwaitReplicas(context.Context) {}
