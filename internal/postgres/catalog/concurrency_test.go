package catalog_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

type call func() (catalog.Changes, error)

func waiting(err error) bool {
	failure, ok := errors.AsType[*catalog.Error](err)
	return ok && failure.Waiting()
}

// once is for a call that may wait for good.
func once(next call) call {
	return func() (catalog.Changes, error) {
		changes, err := next()
		if waiting(err) {
			return changes, nil
		}
		return changes, err
	}
}

// together repeats each call, as its controller would, until it succeeds. They may make each other
// wait, but never fail.
func together(t *testing.T, calls ...call) {
	var group sync.WaitGroup
	for _, next := range calls {
		group.Go(func() {
			assert.Eventually(t, func() bool {
				_, err := next()
				if waiting(err) {
					return false
				}
				assert.NoError(t, err)
				return true
			}, time.Minute, 5*time.Millisecond)
		})
	}
	group.Wait()
}

func TestResourcesAppliedAndDeletedAllAtOnceOnlyWait(t *testing.T) {
	rounds := 2
	if testenv.Long() {
		rounds = 15
	}
	pgtest.Some(t, func(t *testing.T, e *pgtest.Env) {
		for range rounds {
			n := newTenant(t, e.Fresh())
			var creates, drops []call
			for _, name := range []string{"@one", "@two"} {
				db := n.database(name)
				db.Owner, db.Schemas = n.Name("@team"), []string{"invoices"}
				creates = append(creates, func() (catalog.Changes, error) { return n.tryDatabase(db) })
				drops = append(drops, func() (catalog.Changes, error) { return n.dropDatabase(name) })
			}
			for name, level := range map[string]catalog.Level{"@a": catalog.Owner, "@b": catalog.Owner, "@c": catalog.Write} {
				creates = append(creates, func() (catalog.Changes, error) { return n.tryRole(n.login(name, level, "@one", "@two")) })
				drops = append(drops, func() (catalog.Changes, error) { return n.dropRole(name) })
			}

			together(t, creates...)
			n.Login("@a", "@one").Exec("SET ROLE NONE", "CREATE TABLE invoices.t ()")
			n.Login("@c", "@one").Exec("INSERT INTO invoices.t DEFAULT VALUES")
			// The first drops also meet the passes of resources that are yet to be deleted.
			together(t, drops[0], creates[1], drops[2], once(creates[3]), once(creates[4]))
			together(t, drops...)

			assert.Empty(t, n.Existing())
			n.server.Close()
		}
	})
}
