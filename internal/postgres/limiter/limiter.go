// Package limiter bounds the work that goes on for one key, and makes nobody wait for it: who gets no
// turn leaves, and is called back.
package limiter

import (
	"slices"
	"sync"
	"time"
)

// Limiter hands out a few turns for each key. It is safe for concurrent use.
type Limiter[Key, Waiter comparable] struct {
	// Limit is how many turns of one key can be out at once.
	Limit int
	// Longest, unless it is zero, is when a turn ends by itself, so that work that hangs holds up nobody.
	Longest time.Duration
	// Call tells a waiter that a turn has become free. It must not block.
	Call func(Waiter)

	mutex sync.Mutex
	lines map[Key]*line[Waiter]
}

type line[Waiter comparable] struct {
	out     int
	waiting []Waiter
}

// Take returns the function that ends a turn, or else nil, and has then put the waiter in line.
func (t *Limiter[Key, Waiter]) Take(key Key, waiter Waiter) (end func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.lines == nil {
		t.lines = map[Key]*line[Waiter]{}
	}
	if t.lines[key] == nil {
		t.lines[key] = &line[Waiter]{}
	}
	l := t.lines[key]
	if l.out == t.Limit {
		if !slices.Contains(l.waiting, waiter) {
			l.waiting = append(l.waiting, waiter)
		}
		return nil
	}
	l.out++
	end = sync.OnceFunc(func() {
		for _, next := range t.end(key, l) {
			t.Call(next)
		}
	})
	if t.Longest > 0 {
		time.AfterFunc(t.Longest, end)
	}
	return end
}

// end returns whom to call. Those may never come, so the last turn to end calls all who are left.
func (t *Limiter[Key, Waiter]) end(key Key, l *line[Waiter]) []Waiter {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if l.out--; l.out == 0 {
		delete(t.lines, key)
		return l.waiting
	}
	called := l.waiting[:min(1, len(l.waiting))]
	l.waiting = l.waiting[len(called):]
	return called
}
