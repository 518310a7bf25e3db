package operator

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// readiness turns true when the manager runs it, which is after the first lists. A kind that extra
// rules bring later, and that cannot be watched, must not make the operator unready.
type readiness struct{ synced atomic.Bool }

func (r *readiness) Start(context.Context) error {
	r.synced.Store(true)
	return nil
}

// NeedLeaderElection is false, or a standby could never be ready.
func (*readiness) NeedLeaderElection() bool { return false }

func (r *readiness) check(*http.Request) error {
	if !r.synced.Load() {
		return errors.New("the caches are still being filled")
	}
	return nil
}

func addProbes(mgr manager.Manager) error {
	ready := &readiness{}
	return errors.Join(mgr.Add(ready), mgr.AddReadyzCheck("cache", ready.check), mgr.AddHealthzCheck("ping", healthz.Ping))
}
