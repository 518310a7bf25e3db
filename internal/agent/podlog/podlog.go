// Package podlog makes one log of all that runs in a container: a JSON object on each line. docs/logs.md has the format.
package podlog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Record is one message of a program.
type Record struct {
	Time    time.Time
	Level   slog.Level
	Logger  string
	Message string
	Fields  []slog.Attr
}

// Field is the text of a field, or "".
func (r Record) Field(name string) string {
	for _, field := range r.Fields {
		if field.Key == name {
			return field.Value.String()
		}
	}
	return ""
}

// Log is a container's log.
type Log struct {
	queue   *queue
	handler slog.Handler
	watcher atomic.Pointer[func(Record)]

	mutex sync.Mutex
	// inputs are the ends of the pipes that programs write to, and readers follow the other ends.
	inputs  []io.Closer
	readers sync.WaitGroup
}

// New returns a log that writes to out.
func New(out io.Writer) *Log {
	q := newQueue(out)
	return &Log{queue: q, handler: newHandler(q)}
}

// Agent is the logger of the agent's own messages.
func (l *Log) Agent() *slog.Logger { return slog.New(l.handler).With("logger", "agent") }

// Watch has a function see each record of the other programs. It must not block.
func (l *Log) Watch(see func(Record)) { l.watcher.Store(&see) }

func (l *Log) write(record Record) {
	if see := l.watcher.Load(); see != nil {
		(*see)(record)
	}
	write(l.handler, record)
}

func write(handler slog.Handler, record Record) {
	line := slog.NewRecord(record.Time, record.Level, record.Message, 0)
	line.AddAttrs(slog.String("logger", record.Logger))
	line.AddAttrs(record.Fields...)
	_ = handler.Handle(context.Background(), line) // There is nowhere to say that the log fails.
}

func newHandler(out io.Writer) slog.Handler {
	return slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, field slog.Attr) slog.Attr {
		switch value := field.Value.Any().(type) {
		case time.Time:
			return slog.String(field.Key, value.UTC().Format("2006-01-02T15:04:05.000000Z"))
		case slog.Level:
			return slog.String(field.Key, strings.ToLower(value.String()))
		case string, bool, int64, uint64, float64, nil:
			return field
		default:
			// JSON would show the fields, such as keys, that a String method leaves out.
			return slog.String(field.Key, fmt.Sprintf("%+v", value))
		}
	}})
}

// lastWords is how long the end of the container waits for a program that still has a pipe open.
const lastWords = 2 * time.Second

// Drain returns once all that the programs wrote has been read. They must have ended.
func (l *Log) Drain() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, input := range l.inputs {
		_ = input.Close()
	}
	l.inputs = nil
	read := make(chan struct{})
	go func() {
		l.readers.Wait()
		close(read)
	}()
	select {
	case <-read:
	case <-time.After(lastWords):
	}
}

// Flush returns once the records so far have been written, or the output has stalled.
func (l *Log) Flush() { l.queue.flush() }
