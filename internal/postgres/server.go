package postgres

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Server is a PostgreSQL that only this user can reach, through a socket. It archives nothing, and
// reads no configuration from its data directory but postgresql.auto.conf.
type Server struct {
	// Socket is the directory of its socket.
	Socket string

	port    string
	process *os.Process
	ended   chan struct{}
	outcome error
}

const cannotConnectNow = "57P03"

// Start returns once the server takes connections. postgres is the program, and each setting is "name=value".
func Start(ctx context.Context, postgres, data string, settings ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "server")
	if err != nil {
		return nil, err
	}
	s := &Server{Socket: dir, port: "port=5432", ended: make(chan struct{})}
	if at := slices.IndexFunc(settings, func(setting string) bool { return strings.HasPrefix(setting, "port=") }); at >= 0 {
		s.port = settings[at]
	}
	if err := s.launch(ctx, postgres, data, settings); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	// A recovery can take hours, and logs every attempt.
	for pause := 10 * time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		connection, err := Connect(ctx, s.Address())
		if err == nil {
			_ = connection.Close(ctx)
			return s, nil
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return nil, errors.Join(err, s.Stop())
		}
		select {
		case <-s.ended:
			// A server can end with status 0, and a caller must not get neither a server nor an error.
			s.outcome = cmp.Or(s.outcome, errors.New("it ended before it took connections"))
			return nil, errors.Join(ctx.Err(), s.Stop())
		case <-time.After(pause):
		}
	}
}

func (s *Server) launch(ctx context.Context, postgres, data string, settings []string) error {
	configuration, hba := filepath.Join(s.Socket, "postgresql.conf"), filepath.Join(s.Socket, "pg_hba.conf")
	if err := errors.Join(os.WriteFile(configuration, nil, 0o600), os.WriteFile(hba, []byte("local all all trust\n"), 0o600)); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.Socket, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	args := []string{
		"-D", data, "--config_file=" + configuration, "--data_directory=" + data, "--hba_file=" + hba, "--ident_file=" + configuration,
		"--listen_addresses=", "--unix_socket_directories=" + s.Socket, "--port=5432", "--archive_mode=off", "--ssl=off",
		"--logging_collector=off", "--log_destination=stderr", "--log_line_prefix=", "--lc_messages=C", "--wal_log_hints=on",
		"--" + NoHugePages,
	}
	server := Command(ctx, postgres, append(args, Options(settings)...)...)
	server.Stderr = log
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGQUIT) }
	if err := server.Start(); err != nil {
		return err
	}
	s.process = server.Process
	go func() {
		s.outcome = server.Wait()
		close(s.ended)
	}()
	return nil
}

// Address is the connection string of the superuser.
func (s *Server) Address() string {
	return "user=postgres dbname=postgres sslmode=disable " + s.port + " host=" + s.Socket
}

// Ended is closed when the server has ended.
func (s *Server) Ended() <-chan struct{} { return s.ended }

// Log is all that the server has logged. It is empty after Stop.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.Socket, "log"))
	return string(text)
}

var fatalEntry = regexp.MustCompile(`(?m)^(?:FATAL|PANIC):  (.*(?:\n(?:DETAIL|HINT):  .*)*)`)

// Crash is the error of a server that ended by itself, or badly.
type Crash struct {
	// Log is all that it logged.
	Log string

	outcome error
}

func (c *Crash) Error() string {
	for _, entry := range fatalEntry.FindAllStringSubmatch(c.Log, -1) {
		if !strings.HasPrefix(entry[1], "the database system is ") { // That is said to clients.
			return Failure("postgres", c.outcome, entry[1]).Error()
		}
	}
	return "postgres: " + c.outcome.Error()
}

func (c *Crash) Unwrap() error { return c.outcome }

// Stop shuts the server down cleanly. If it has failed, the error is a *Crash.
func (s *Server) Stop() error {
	_ = s.process.Signal(syscall.SIGINT)
	<-s.ended
	defer func() { _ = os.RemoveAll(s.Socket) }()
	if s.outcome == nil {
		return nil
	}
	return &Crash{Log: s.Log(), outcome: s.outcome}
}
