// Package limiter bounds how much work goes on at once on a server, or on one of its objects.
package limiter

import (
	"slices"
	"sync"
)

// Limiter hands out a few slots for each key. Nobody blocks: a caller that gets no slot leaves, and is
// called back when one is free. It is safe for concurrent use.
type Limiter[Key, Waiter comparable] struct {
	// Limit is how many slots of one key can be in use at once.
	Limit int
	// Call tells a waiter that a slot has become free. It must not block.
	Call func(Waiter)

	mutex  sync.Mutex
	queues map[Key]*queue[Waiter]
}

type queue[Waiter comparable] struct {
	inUse   int
	waiting []Waiter
}

// Take returns the function that releases the slot. If none is free, it queues the waiter and returns nil.
func (l *Limiter[Key, Waiter]) Take(key Key, waiter Waiter) (release func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.queues == nil {
		l.queues = map[Key]*queue[Waiter]{}
	}
	if l.queues[key] == nil {
		l.queues[key] = &queue[Waiter]{}
	}
	q := l.queues[key]
	if q.inUse == l.Limit {
		if !slices.Contains(q.waiting, waiter) {
			q.waiting = append(q.waiting, waiter)
		}
		return nil
	}
	q.inUse++
	return sync.OnceFunc(func() {
		for _, next := range l.release(key, q) {
			l.Call(next)
		}
	})
}

// release returns whom to call. A waiter may never come back, so the last release calls all that are left.
func (l *Limiter[Key, Waiter]) release(key Key, q *queue[Waiter]) []Waiter {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if q.inUse--; q.inUse == 0 {
		delete(l.queues, key)
		return q.waiting
	}
	called := q.waiting[:min(1, len(q.waiting))]
	q.waiting = q.waiting[len(called):]
	return called
}
