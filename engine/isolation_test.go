package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/pgsteady/pgsteady/api/v1"
	"github.com/pgsteady/pgsteady/engine"
)

// troubled starts a bench on which the passes of the gadget named "bad" begin with trouble.
func troubled(b *bench, trouble func(context.Context) error) {
	b.options.Reconcile = func(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
		if pass.Resource.GetName() == "bad" {
			if err := trouble(ctx); err != nil {
				return engine.Verdict{}, err
			}
		}
		return applySpec(ctx, pass)
	}
	b.operator.Start()
	b.wantFor("bad")
}

func TestAPanicIsReportedAndHoldsUpNoOtherResource(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	var cured atomic.Bool
	troubled(b, func(context.Context) error {
		if !cured.Load() {
			panic("confidential")
		}
		return nil
	})
	stalled := b.awaitFor("bad", "InternalError")
	require.Equal(t, v1.ConditionStalled, stalled.Type)
	require.NotContains(t, stalled.Message, "confidential")
	b.operator.AwaitLog("level=ERROR", "confidential", "isolation_test.go")
	b.want(service)
	b.await("Applied")
	cured.Store(true)
	b.awaitFor("bad", "Applied")
}

func TestAHangHoldsUpNoOtherResource(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	hanging, release := make(chan struct{}), make(chan struct{})
	entered, released := sync.OnceFunc(func() { close(hanging) }), sync.OnceFunc(func() { close(release) })
	defer released()
	troubled(b, func(context.Context) error {
		entered()
		<-release
		return nil
	})
	<-hanging
	b.want(service)
	b.await("Applied")
	released()
	b.awaitFor("bad", "Applied")
}

func TestAPassThatTimesOutIsReported(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.options.Timeout = 100 * time.Millisecond
	troubled(b, func(ctx context.Context) error {
		<-ctx.Done()
		return fmt.Errorf("asking a silent server: %w", ctx.Err())
	})
	require.Contains(t, b.awaitFor("bad", "Retrying").Message, "asking a silent server")
}

func TestAnErrorWhoseTextVariesStillBacksOff(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	var attempts, latest atomic.Int64
	var paused atomic.Bool
	troubled(b, func(context.Context) error {
		now := time.Now().UnixNano()
		if last := latest.Swap(now); last != 0 && time.Duration(now-last) > time.Second {
			paused.Store(true)
		}
		return fmt.Errorf("attempt %d failed", attempts.Add(1))
	})
	// A slow machine only makes the pause come sooner.
	b.Await("a pause between two attempts", func() error {
		require.Less(t, attempts.Load(), int64(100))
		if !paused.Load() {
			return errors.New("there was none")
		}
		return nil
	})
	b.wantFor("bad", service)
	b.awaitFor("bad", "Retrying")
}

func TestARepairGoesBeforeWhatWaitsToBeCreated(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	waiting := []string{"a", "b", "c", "d"}
	begun, mayEnd := make(chan string, len(waiting)), make(chan struct{})
	b.options.Workers, b.options.Timeout = 1, time.Hour
	b.options.Reconcile = func(ctx context.Context, pass *engine.Pass) (engine.Verdict, error) {
		if name := pass.Resource.GetName(); name != gadget {
			begun <- name
			select {
			case <-mayEnd:
			case <-ctx.Done():
			}
			return engine.Verdict{}, engine.ErrPostponed
		}
		return applySpec(ctx, pass)
	}
	b.operator.Start()
	b.want(service)
	b.await("Applied")
	b.poke()
	for _, name := range waiting {
		b.wantFor(name)
	}
	<-begun
	b.awaitQueued(len(waiting) - 1)
	require.NoError(t, b.Client.Delete(t.Context(), b.read(service)))
	b.awaitQueued(len(waiting))
	mayEnd <- struct{}{}
	<-begun
	require.NotNil(t, b.read(service))
}
