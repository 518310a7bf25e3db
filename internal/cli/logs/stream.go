package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// longestLine bounds the memory for one member. A statement can have a gigabyte.
	longestLine = 1 << 20
	// patience is how long a log may take to open. A node that has gone gives no error for much longer.
	patience = 10 * time.Second
)

// Stream is the log of one container.
type Stream struct {
	lines *bufio.Reader
	body  io.Closer
	// end releases the request's context.
	end    func()
	record Record
	// written is when the container wrote the last line, by its node's clock.
	written time.Time
}

// Open asks for a log. The caller closes it.
func Open(ctx context.Context, pods corev1client.PodInterface, pod string, options corev1.PodLogOptions) (*Stream, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	// A log that is followed has no header until it has a line.
	if !options.Follow {
		defer time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer within %s", patience)) }).Stop()
	}
	options.Timestamps = true
	body, err := pods.GetLogs(pod, &options).Stream(ctx)
	if err != nil {
		cancel(err)
		return nil, context.Cause(ctx)
	}
	return &Stream{lines: bufio.NewReader(body), body: body, end: func() { cancel(nil) }, record: Record{Member: pod}}, nil
}

// Close ends the request.
func (s *Stream) Close() {
	s.end()
	_ = s.body.Close()
}

// Next returns io.EOF at the end.
func (s *Stream) Next() (Record, error) {
	line, cut, err := s.line()
	if err != nil {
		return Record{}, err
	}
	// The kubelet's own complaints come with no time.
	stamp, rest, _ := strings.Cut(line, " ")
	if written, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		s.written, line = written, rest
	}
	s.record = parse(line, s.written, s.record)
	s.record.Cut = cut
	return s.record, nil
}

func (s *Stream) line() (line string, cut int, err error) {
	var kept []byte
	for {
		piece, err := s.lines.ReadSlice('\n')
		piece = bytes.TrimSuffix(piece, []byte("\n"))
		room := min(len(piece), longestLine-len(kept))
		kept, cut = append(kept, piece[:room]...), cut+len(piece)-room
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, errors.Is(err, io.EOF) && len(kept) > 0:
			return string(kept), cut, nil
		default:
			return "", 0, err
		}
	}
}
