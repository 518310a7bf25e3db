package limiter

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALockGoesToWhoHasWaitedLongest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		var order []int
		take := func(who int) {
			unlock, err := locks.Lock(t.Context(), "shop")
			if assert.NoError(t, err) {
				order = append(order, who)
				unlock()
			}
		}
		unlock, err := locks.Lock(t.Context(), "shop")
		require.NoError(t, err)
		for who := range 3 {
			go take(who)
			synctest.Wait()
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = locks.Lock(brief, "shop")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		unlock()
		take(3)
		synctest.Wait()
		require.Equal(t, []int{0, 1, 2, 3}, order)
		require.Empty(t, locks.held)
	})
}
