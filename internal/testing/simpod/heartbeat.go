package simpod

import (
	"context"
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pgsteady/pgsteady/internal/patroni"
)

// Beat writes what one loop of Patroni writes in a cluster that takes commits: the primary renews the
// lock, and each member gives its position. It returns the number of writes.
func (m *Pods) Beat(ctx context.Context, name client.ObjectKey) (writes int, err error) {
	c, err := m.look(ctx, name)
	if err != nil || c.patroniState("leader") == nil {
		return 0, err
	}
	lock, now := c.patroniState("leader"), time.Now()
	outcomes := []error{c.change(ctx, lock, func() {
		lock.Annotations["renewTime"], lock.Annotations["optime"] = now.Format(time.RFC3339Nano), strconv.FormatInt(now.UnixMicro(), 10)
	})}
	for _, pod := range c.members {
		status := struct {
			patroni.Status

			Position int64 `json:"xlog_location"`
		}{patroni.StatusOf(pod), now.UnixMicro()}
		outcomes = append(outcomes, c.change(ctx, pod, func() { annotate(pod, "status", status) }))
	}
	for _, outcome := range outcomes {
		if outcome == nil {
			writes++
		} else if !apierrors.IsConflict(outcome) && !apierrors.IsNotFound(outcome) {
			err = errors.Join(err, outcome)
		}
	}
	return writes, err
}
