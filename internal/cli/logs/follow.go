package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// Records are sorted within a batch, since the members' lines take different times to arrive.
	batchPeriod  = 300 * time.Millisecond
	largestBatch = 200
	retryPeriod  = 2 * time.Second
)

// follow goes on from the last line that was seen of each member. It outlasts containers and pods, and takes up new members.
func (r Reader) follow(ctx context.Context, seen map[string]time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	records, notices := make(chan Record), make(chan string)
	followed := map[string]bool{}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		names, _ := r.Members(ctx) // The members' own streams tell of an API server that is away.
		for _, name := range names {
			if !followed[name] {
				followed[name] = true
				go (&follower{Reader: r, name: name, seen: seen[name], records: records, notices: notices}).run(ctx)
			}
		}
	}, retryPeriod)

	var batch []Record
	ticker := time.NewTicker(batchPeriod)
	defer ticker.Stop()
	for {
		select {
		case record := <-records:
			if batch = append(batch, record); len(batch) < largestBatch {
				continue
			}
		case notice := <-notices:
			r.Notice(notice)
		case <-ticker.C:
		case <-ctx.Done():
		}
		slices.SortStableFunc(batch, func(a, b Record) int { return a.Time.Compare(b.Time) })
		if err := r.printAll(batch); err != nil || ctx.Err() != nil {
			return err
		}
		batch = nil
	}
}

// A follower follows one member.
type follower struct {
	Reader

	name    string
	seen    time.Time
	records chan<- Record
	notices chan<- string
	// said is the last notice. It is not repeated until there has been a line.
	said string
}

func (f *follower) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		notice := fmt.Sprintf("the log of %s has ended; waiting for its next container", f.name)
		if err := f.readOn(ctx); !errors.Is(err, io.EOF) {
			notice = fmt.Sprintf("the log of %s is missing until it can be read again: %v", f.name, err)
		}
		if notice != f.said && ctx.Err() == nil {
			f.said = notice
			send(ctx, f.notices, notice)
		}
	}, retryPeriod)
}

func (f *follower) readOn(ctx context.Context) error {
	options := f.Options
	if !f.seen.IsZero() {
		options.SinceSeconds, options.SinceTime = nil, &metav1.Time{Time: f.seen}
	}
	stream, err := Open(ctx, f.Pods, f.name, options)
	if err != nil {
		return err
	}
	defer stream.Close()
	// The API server takes whole seconds, so the stream begins with some lines that have been seen.
	for isNew := false; ; {
		record, err := stream.Next()
		if err != nil {
			return err
		}
		if isNew = isNew || stream.written.After(f.seen); isNew {
			f.seen, f.said = stream.written, ""
			if record.Reaches(f.Level) {
				send(ctx, f.records, record)
			}
		}
	}
}

func send[Value any](ctx context.Context, to chan<- Value, value Value) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}
