package podlog

import (
	"bytes"
	"io"
	"log/slog"
	"sync/atomic"
	"time"
)

// stalledAfter is how long the output may take no line before lines are dropped.
const stalledAfter = time.Second

// queue keeps an output that has stalled, as on a node whose disk is full, from stopping PostgreSQL and the
// agent. One that is only slow loses nothing.
type queue struct {
	entries chan entry
	dropped atomic.Int64
}

// entry is a line, or else a request to say when all before it have been written.
type entry struct {
	line    []byte
	written chan struct{}
}

func newQueue(out io.Writer) *queue {
	q := &queue{entries: make(chan entry, 32)}
	go func() {
		direct := newHandler(out)
		for next := range q.entries {
			if count := q.dropped.Swap(0); count > 0 {
				write(direct, Record{time.Now(), slog.LevelWarn, "agent", "records were dropped while the container's output took none", []slog.Attr{slog.Int64("count", count)}})
			}
			if next.written != nil {
				close(next.written)
			} else {
				_, _ = out.Write(next.line)
			}
		}
	}()
	return q
}

func (q *queue) Write(line []byte) (int, error) {
	if q.dropped.Load() > 0 && len(q.entries) > 0 || !q.add(entry{line: bytes.Clone(line)}) {
		q.dropped.Add(1)
	}
	return len(line), nil
}

func (q *queue) add(next entry) bool {
	select {
	case q.entries <- next:
		return true
	case <-time.After(stalledAfter):
		return false
	}
}

func (q *queue) flush() {
	if written := make(chan struct{}); q.add(entry{written: written}) {
		select {
		case <-written:
		case <-time.After(lastWords):
		}
	}
}
