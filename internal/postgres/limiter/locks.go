package limiter

import (
	"context"
	"fmt"
	"sync"
)

// Locks holds memory only for names that are locked. The zero value is ready.
type Locks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// Lock waits until the name is free, or until ctx ends.
func (l *Locks) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		released, taken := l.try(name)
		if taken {
			return func() { l.unlock(name) }, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for other work on %q: %w", name, context.Cause(ctx))
		}
	}
}

func (l *Locks) try(name string) (released <-chan struct{}, taken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if holder, held := l.held[name]; held {
		return holder, false
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	l.held[name] = make(chan struct{})
	return nil, true
}

func (l *Locks) unlock(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.held[name])
	delete(l.held, name)
}
