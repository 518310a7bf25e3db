package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pgsteady/pgsteady/engine"
)

// The first pass over a cluster makes some twenty objects. A crowd of those would take every worker and
// saturate the API server, and a running cluster would wait behind them for a repair or a switchover.
const (
	newcomersAtOnce = 2
	// After this a pass is taken to hang, and lets another begin.
	newcomersTurn = 2 * time.Second
)

// reconcileInTurn has new clusters wait for each other, and all others for nobody. A cluster is new until it
// holds data: while it waits for its next turn, its pods' reports add up, and one render answers them all.
func (r *Postgres) reconcileInTurn(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
	if initialized, _, _ := unstructured.NestedBool(pass.Resource.Object, "status", "initialized"); !initialized && !pass.Deleting() {
		end := r.newcomers.Take(struct{}{}, waiterFor(pass.Resource))
		if end == nil {
			return engine.Verdict{}, engine.ErrPostponed
		}
		defer end()
	}
	return r.reconcile(ctx, pass)
}
