package limiter

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func recording(limit int) (*Limiter[string, string], *[]string) {
	called := new([]string)
	return &Limiter[string, string]{Limit: limit, Call: func(waiter string) { *called = append(*called, waiter) }}, called
}

func TestAFullKeyHoldsUpNoOther(t *testing.T) {
	turns, _ := recording(2)
	require.NotNil(t, turns.Take("slow", "a"))
	require.NotNil(t, turns.Take("slow", "b"))
	require.Nil(t, turns.Take("slow", "c"))
	require.NotNil(t, turns.Take("fast", "d"))
}

func TestEachFreeTurnCallsTheNextInLineOnce(t *testing.T) {
	turns, called := recording(2)
	turns.Take("key", "slow")
	end := turns.Take("key", "a")
	for _, waiter := range []string{"b", "c", "b"} {
		require.Nil(t, turns.Take("key", waiter))
	}
	end()
	require.Equal(t, []string{"b"}, *called)
	turns.Take("key", "b")()
	turns.Take("key", "c")()
	require.Equal(t, []string{"b", "c"}, *called)
}

func TestAWaiterWhoNeverComesStrandsNobody(t *testing.T) {
	turns, called := recording(2)
	first, second := turns.Take("key", "a"), turns.Take("key", "b")
	for _, waiter := range []string{"deleted", "also deleted", "c"} {
		turns.Take("key", waiter)
	}
	first()
	second()
	require.Equal(t, []string{"deleted", "also deleted", "c"}, *called)
	require.Empty(t, turns.lines, "an idle key costs no memory")
}

func TestACrowdIsServedInFullAndWithinTheLimit(t *testing.T) {
	const limit, crowd = 3, 500
	var running sync.WaitGroup
	var working, served atomic.Int32
	turns := &Limiter[string, int]{Limit: limit}
	turns.Call = func(waiter int) {
		running.Go(func() {
			if end := turns.Take("key", waiter); end != nil {
				assert.LessOrEqual(t, working.Add(1), int32(limit))
				runtime.Gosched()
				served.Add(1)
				working.Add(-1)
				end()
			}
		})
	}
	for waiter := range crowd {
		turns.Call(waiter)
	}
	running.Wait()
	require.EqualValues(t, crowd, served.Load())
}

func TestATurnThatLastsTooLongEndsOnceAndByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, called := recording(1)
		turns.Longest = time.Second
		end := turns.Take("key", "hanging")
		require.Nil(t, turns.Take("key", "a"))
		time.Sleep(time.Second)
		synctest.Wait()
		require.Equal(t, []string{"a"}, *called)
		require.NotNil(t, turns.Take("key", "a"))
		end()
		require.Nil(t, turns.Take("key", "b"))
	})
}
