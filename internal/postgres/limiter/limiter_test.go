package limiter

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recording(limit int) (*Limiter[string, string], *[]string) {
	called := new([]string)
	return &Limiter[string, string]{Limit: limit, Call: func(waiter string) { *called = append(*called, waiter) }}, called
}

func TestAFullKeyHoldsUpNoOther(t *testing.T) {
	slots, _ := recording(2)
	require.NotNil(t, slots.Take("slow", "a"))
	require.NotNil(t, slots.Take("slow", "b"))
	require.Nil(t, slots.Take("slow", "c"))
	require.NotNil(t, slots.Take("fast", "d"))
}

func TestEachFreeSlotCallsTheNextInLineOnce(t *testing.T) {
	slots, called := recording(2)
	slots.Take("key", "slow")
	end := slots.Take("key", "a")
	for _, waiter := range []string{"b", "c", "b"} {
		require.Nil(t, slots.Take("key", waiter))
	}
	end()
	require.Equal(t, []string{"b"}, *called)
	slots.Take("key", "b")()
	slots.Take("key", "c")()
	require.Equal(t, []string{"b", "c"}, *called)
}

func TestAWaiterWhoNeverComesStrandsNobody(t *testing.T) {
	slots, called := recording(2)
	first, second := slots.Take("key", "a"), slots.Take("key", "b")
	for _, waiter := range []string{"deleted", "also deleted", "c"} {
		slots.Take("key", waiter)
	}
	first()
	second()
	require.Equal(t, []string{"deleted", "also deleted", "c"}, *called)
	require.Empty(t, slots.queues, "an idle key costs no memory")
}

func TestACrowdIsServedInFullAndWithinTheLimit(t *testing.T) {
	const limit, crowd = 3, 500
	var running sync.WaitGroup
	var working, served atomic.Int32
	slots := &Limiter[string, int]{Limit: limit}
	slots.Call = func(waiter int) {
		running.Go(func() {
			if end := slots.Take("key", waiter); end != nil {
				assert.LessOrEqual(t, working.Add(1), int32(limit))
				runtime.Gosched()
				served.Add(1)
				working.Add(-1)
				end()
			}
		})
	}
	for waiter := range crowd {
		slots.Call(waiter)
	}
	running.Wait()
	require.EqualValues(t, crowd, served.Load())
}
