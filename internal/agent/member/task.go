package member

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
)

// task is work beside Patroni. The agent is the container's first process, so its end is PostgreSQL's too.
type task func(context.Context)

func startTasks(ctx context.Context, tasks ...task) {
	for _, t := range tasks {
		go t.run(ctx)
	}
}

// run starts the task again after a panic.
func (t task) run(ctx context.Context) {
	for t.panics(ctx) && ctx.Err() == nil {
		inpod.Pause(ctx, time.Second)
	}
}

func (t task) panics(ctx context.Context) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = true
			slog.Error("a task of the agent failed", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	t(ctx)
	return false
}
