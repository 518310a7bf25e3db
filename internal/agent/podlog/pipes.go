package podlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// A Format reads records until its input ends.
type Format func(input *bufio.Reader, emit func(Record))

// Pipe returns a file for programs to write to, which stays open until Drain.
func (l *Log) Pipe(format Format) (*os.File, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for the log: %w", err)
	}
	l.follow(output, input, format)
	return input, nil
}

// PostgresFile is the log_filename under which PostgreSQL finds the pipes of CollectPostgres.
const PostgresFile = "postgres"

// CollectPostgres puts named pipes where the logging collector expects its files, so that no log takes room on a disk.
// The collector keeps each record in one piece, which a shared standard error does not:
// https://www.postgresql.org/docs/current/runtime-config-logging.html#GUC-LOGGING-COLLECTOR.
func (l *Log) CollectPostgres(dir string) error {
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
	// The first has what archive_command and the like print. Only ALTER SYSTEM can turn on the last.
	for suffix, format := range map[string]Format{"": Text("postgres"), ".csv": PostgresCSV, ".json": Text("postgres")} {
		err = errors.Join(err, l.namedPipe(filepath.Join(dir, PostgresFile+suffix), format))
	}
	if err != nil {
		return fmt.Errorf("making the pipes for PostgreSQL's log: %w", err)
	}
	return nil
}

func (l *Log) namedPipe(path string, format Format) error {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return err
	}
	output, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	// Without a writer of its own, the pipe would end with each stop of PostgreSQL.
	input, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return errors.Join(err, output.Close())
	}
	l.follow(output, input, format)
	return nil
}

func (l *Log) follow(output io.ReadCloser, input io.Closer, format Format) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.inputs = append(l.inputs, input)
	l.readers.Go(func() {
		defer func() { _ = output.Close() }()
		format(bufio.NewReader(output), l.write)
	})
}

// longest is the most bytes that are kept of a field. The agent shares its memory with PostgreSQL, and a statement can have 1 GB.
const longest = 128 << 10

// clipped is a text that stops growing, and then says so.
type clipped []byte

func (c *clipped) add(more ...byte) {
	if room := longest - len(*c); len(more) <= room {
		*c = append(*c, more...)
	} else if room >= 0 {
		*c = append(append(*c, more[:room]...), " [cut]"...)
	}
}

// readLine returns false at the end of the input.
func readLine(input *bufio.Reader) (string, bool) {
	var line clipped
	for {
		part, continues, err := input.ReadLine()
		if line.add(part...); err != nil || !continues {
			return string(line), err == nil || len(line) > 0
		}
	}
}
