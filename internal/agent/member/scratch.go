package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// scratchServer is an empty data directory, whose server listens only on a private socket.
type scratchServer struct{ dir, certificates string }

// initScratch makes such a directory. The caller removes it, also after an error.
func initScratch(ctx context.Context) (dir string, err error) {
	if dir, err = os.MkdirTemp("", "check"); err != nil {
		return "", err
	}
	return dir, postgres.Initdb(ctx, "initdb", []string{"shared_buffers=" + checkSizes["shared_buffers"]},
		"--pgdata="+dir, "--username=postgres", "--no-sync", "--no-locale", "--encoding=UTF8")
}

// try returns what is wrong with some settings, or "".
func (s scratchServer) try(ctx context.Context, settings protocol.Settings) (complaint string, err error) {
	needed, complaint, err := s.measure(ctx, settings)
	if complaint != "" || err != nil {
		return complaint, err
	}
	available, err := availableMegabytes(settings)
	if err != nil {
		return "", err
	}
	if needed > available {
		return fmt.Sprintf("the server would need %d MB of shared memory, and a member has %d MB in all", needed, available), nil
	}
	small, err := s.shrink(ctx, settings)
	if err != nil {
		return "", err
	}
	return s.start(ctx, small)
}

// overrides leave the file's values of these to be checked all the same. The real server has the huge pages and the log.
func (s scratchServer) overrides() []string {
	return []string{
		"config_file=" + filepath.Join(s.dir, "postgresql.conf"), "hba_file=" + filepath.Join(s.dir, "pg_hba.conf"), postgres.NoHugePages, "fsync=off",
		"logging_collector=off", "log_destination=stderr", "log_line_prefix=", "log_min_messages=warning", "log_error_verbosity=default", "lc_messages=C",
		"ssl=on", "ssl_ca_file=" + filepath.Join(s.certificates, "ca.crt"), "ssl_cert_file=" + filepath.Join(s.certificates, "tls.crt"),
		"ssl_key_file=" + filepath.Join(s.certificates, "tls.key"),
	}
}

// wasKilled is true for a process that the kernel ended for lack of memory, or that ran out of time.
func wasKilled(process *os.ProcessState) bool {
	status, _ := process.Sys().(syscall.WaitStatus)
	return status.Signaled() && status.Signal() == syscall.SIGKILL
}

// start starts the server and logs in. It returns what went wrong with that, in PostgreSQL's words.
func (s scratchServer) start(ctx context.Context, settings protocol.Settings) (complaint string, err error) {
	if err := s.configure(settings); err != nil {
		return "", err
	}
	server, err := postgres.Start(ctx, "postgres", s.dir, s.overrides()...)
	if err == nil {
		return "", server.Stop()
	}
	if exit, ended := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || ended && wasKilled(exit.ProcessState) {
		return "", err
	}
	if fatal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "no login succeeds: " + fatal.Message, nil
	}
	if crash, ok := errors.AsType[*postgres.Crash](err); ok {
		return s.complaintIn(crash.Log), nil
	}
	return "", err
}

func (s scratchServer) configure(settings protocol.Settings) error {
	var parameters strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings.Parameters)) {
		parameters.WriteString(postgres.ConfigLine(name, settings.Parameters[name]))
	}
	hba := strings.Join(append([]string{"local all postgres trust"}, settings.HBA...), "\n") + "\n"
	return errors.Join(
		os.WriteFile(filepath.Join(s.dir, "postgresql.conf"), []byte(parameters.String()), 0o600),
		os.WriteFile(filepath.Join(s.dir, "pg_hba.conf"), []byte(hba), 0o600))
}

var (
	// Some early checks print their complaint without the log.
	logEntry = regexp.MustCompile(`(?m)(?:\b(?:LOG|FATAL|PANIC|(DETAIL|HINT|CONTEXT)):  |^postgres: )(.*)`)
	routine  = regexp.MustCompile(`^(starting PostgreSQL|listening on|database system is shut down|could not load .*pg_hba|configuration file .* contains errors)`)
	filePath = regexp.MustCompile(` in file "postgresql.conf" line \d+`)
)

// complaintIn is about one field, if PostgreSQL names any. It may go on to complain of others.
func (s scratchServer) complaintIn(log string) string {
	const mostMessages = 4
	var messages []string
	for _, entry := range logEntry.FindAllStringSubmatch(strings.ReplaceAll(log, s.dir+"/", ""), -1) {
		switch isDetail, text := entry[1] != "", filePath.ReplaceAllString(entry[2], ""); {
		case routine.MatchString(text):
		case isDetail && len(messages) > 0:
			messages[len(messages)-1] += "; " + text
		default:
			messages = append(messages, text)
		}
	}
	for _, message := range messages {
		if strings.Contains(message, `parameter "`) || hbaLine.MatchString(message) {
			return message
		}
	}
	return cmp.Or(strings.Join(messages[:min(len(messages), mostMessages)], "; "), "PostgreSQL ends without a word")
}
