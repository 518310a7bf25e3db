package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Reader merges the logs of one container in several pods.
type Reader struct {
	Pods corev1client.PodInterface
	// Members names the pods. While they are followed, it is asked again and again.
	Members func(context.Context) ([]string, error)
	// Options say which container, which run of it, since when, and whether to follow.
	Options corev1.PodLogOptions
	// Level is the least that is printed. Tail, unless it is negative, is how many of the past records are.
	Level string
	Tail  int

	Print func(Record) error
	// Notice hears of each log that cannot be read.
	Notice func(string)
}

// Read holds one record of each member in memory, and the tail. It fails if no log can be read.
func (r Reader) Read(ctx context.Context) error {
	names, err := r.Members(ctx)
	if err != nil {
		return err
	}
	streams, err := r.openAll(ctx, names)
	for _, stream := range streams {
		defer stream.Close()
	}
	if err != nil {
		return err
	}
	if err := r.printPast(streams); err != nil || !r.Options.Follow {
		return err
	}
	seen := map[string]time.Time{}
	for _, stream := range streams {
		seen[stream.record.Member] = stream.written
	}
	return r.follow(ctx, seen)
}

func (r Reader) openAll(ctx context.Context, names []string) ([]*Stream, error) {
	options := r.Options
	options.Follow = false
	if r.Tail == 0 || r.Tail > 0 && r.Level == Levels[0] {
		options.TailLines = new(int64(max(r.Tail, 1))) // The last line says where to follow from.
	}
	streams, failures := make([]*Stream, len(names)), make([]error, len(names))
	var opening sync.WaitGroup
	for at, name := range names {
		opening.Go(func() {
			if streams[at], failures[at] = Open(ctx, r.Pods, name, options); failures[at] != nil {
				failures[at] = fmt.Errorf("the log of %s is missing: %w", name, failures[at])
			}
		})
	}
	opening.Wait()
	streams = slices.DeleteFunc(streams, func(stream *Stream) bool { return stream == nil })
	if len(streams) == 0 && (!r.Options.Follow || slices.ContainsFunc(failures, apierrors.IsForbidden)) {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		if failure != nil {
			r.Notice(failure.Error())
		}
	}
	return streams, nil
}

func (r Reader) printPast(streams []*Stream) error {
	var tail []Record
	for record := range r.merged(streams) {
		switch {
		case !record.Reaches(r.Level):
		case r.Tail >= 0:
			tail = append(tail, record)
			tail = tail[max(0, len(tail)-r.Tail):]
		default:
			if err := r.Print(record); err != nil {
				return err
			}
		}
	}
	return r.printAll(tail)
}

func (r Reader) printAll(records []Record) error {
	for _, record := range records {
		if err := r.Print(record); err != nil {
			return err
		}
	}
	return nil
}

// merged keeps the order of each member's own lines, even if its clock has jumped.
func (r Reader) merged(streams []*Stream) iter.Seq[Record] {
	hasEnded := func(stream *Stream) bool {
		_, err := stream.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			r.Notice(fmt.Sprintf("the log of %s broke off: %v", stream.record.Member, err))
		}
		return err != nil
	}
	return func(yield func(Record) bool) {
		open := slices.DeleteFunc(slices.Clone(streams), hasEnded)
		for len(open) > 0 {
			first := slices.MinFunc(open, func(a, b *Stream) int { return a.record.Time.Compare(b.record.Time) })
			if !yield(first.record) {
				return
			}
			open = slices.DeleteFunc(open, func(stream *Stream) bool { return stream == first && hasEnded(stream) })
		}
	}
}
