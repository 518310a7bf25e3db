package sql

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/pgsteady/pgsteady/engine"
	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
)

// demand is all that decides what a resource asks of a server.
type demand struct {
	uid          types.UID
	generation   int64
	pool         *catalog.Server
	installation string
	privileged   bool
	password     catalog.Password
	inGrace      bool
}

// unlessJustMet runs ensure, except for a demand that was met less than half a recheck ago. Each
// write of a pass brings another, and reading a database costs its server a new process.
// A change in what the resource depends on ends that grace.
func (r *Reconciler) unlessJustMet(pass *engine.Pass, server *visit, role catalog.Role, ensure func() (catalog.Changes, error)) (catalog.Changes, error) {
	key := waiterFor(pass.Resource)
	now := demand{
		uid: pass.Resource.GetUID(), generation: pass.Resource.GetGeneration(),
		pool: server.pool, installation: server.Installation, privileged: server.Privileged, inGrace: role.KeepPrevious,
	}
	if password := role.Password; password != nil {
		now.password = catalog.Password{SecretUID: password.SecretUID, SecretVersion: password.SecretVersion}
	}
	if last, _ := r.justMet.Get(key); last == now {
		return nil, nil
	}
	// It is noted beforehand, so that a dependency that changes meanwhile finds it there to remove.
	r.justMet.Set(key, now, r.Recheck/2)
	met := false
	defer func() {
		if !met {
			r.justMet.Delete(key)
		}
	}()
	changes, err := ensure()
	met = err == nil
	return changes, err
}
