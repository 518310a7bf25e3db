package limiter

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Locks holds memory only for names that are locked. The zero value is ready.
type Locks struct {
	mu   sync.Mutex
	held map[string]*lock
}

type lock struct {
	turn *semaphore.Weighted
	// users are its holder and those who wait.
	users int
}

// Lock waits until the name is free, or until ctx ends. It serves in order of arrival, so that busy callers starve no other.
func (l *Locks) Lock(ctx context.Context, name string) (unlock func(), err error) {
	turn := l.join(name)
	if turn.Acquire(ctx, 1) != nil {
		l.leave(name)
		return nil, fmt.Errorf("wait for other work on %q: %w", name, context.Cause(ctx))
	}
	return func() {
		turn.Release(1)
		l.leave(name)
	}, nil
}

func (l *Locks) join(name string) *semaphore.Weighted {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]*lock{}
	}
	if l.held[name] == nil {
		l.held[name] = &lock{turn: semaphore.NewWeighted(1)}
	}
	l.held[name].users++
	return l.held[name].turn
}

func (l *Locks) leave(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[name].users--; l.held[name].users == 0 {
		delete(l.held, name)
	}
}
