// Package pgrestore restores one database's dump without running its owners' code as a superuser.
//
// A restore evaluates constraints, generated columns, index expressions and the checks of domains. So what
// can have an expression, and belongs to an ordinary role, is restored by a login with only the rights of
// those roles. The superuser restores the rest, such as extensions and privileges.
package pgrestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Restore describes one database, on a private server that trusts every local login and has all the roles.
type Restore struct {
	// Program is pg_restore.
	Program string
	// Server is the superuser's connection string, and Lobby the database from which the new one is created.
	Server, Lobby string
	Database      string
	// Replace drops a database of that name first.
	Replace bool
	Trust   Trust
	// Dir is for the archive's table of contents.
	Dir string
}

// A database's owner can set these for everyone who connects. Its event triggers are restored last.
const sessionOptions = "-c role=none -c default_transaction_read_only=off -c lock_timeout=0 -c idle_session_timeout=0 -c idle_in_transaction_session_timeout=0"

func (r Restore) address(database string) string {
	return postgres.With(postgres.With(r.Server, "dbname", database), "options", sessionOptions)
}

// Run reads an archive of pg_dump --format=custom --create, once and in order. After an error, the server must be thrown away.
func (r Restore) Run(ctx context.Context, archive io.Reader) error {
	// The table of contents comes first, and has every definition. What was read to list it serves each step but that of the data.
	head, err := os.Create(r.head())
	if err != nil {
		return err
	}
	defer func() { _, _ = head.Close(), os.Remove(r.head()) }()
	var list strings.Builder
	lister := r.command(ctx, "--list", "--create")
	lister.Stdin, lister.Stdout = io.TeeReader(archive, head), &list
	if err := run(lister); err != nil {
		return err
	}
	var c contents
	err = postgres.Session(ctx, r.Server, func(conn *pgx.Conn) error {
		roles, err := readRoles(ctx, conn, r.Trust)
		c = arrange(parseList(list.String()), roles, r.Trust.Objects)
		return err
	})
	if err != nil {
		return err
	}
	create := []string{"--create", "--dbname=" + r.address(r.Lobby)}
	if r.Replace {
		create = append(create, "--clean")
	}
	if _, err = head.Seek(0, io.SeekStart); err == nil {
		err = r.restore(ctx, c.database, nil, create...)
	}
	if err == nil {
		err = postgres.Session(ctx, r.address(r.Database), func(conn *pgx.Conn) error {
			return r.takeSteps(ctx, &rights{conn: conn}, c, io.MultiReader(head, archive))
		})
	}
	for _, entries := range [][]entry{c.last, c.eventTriggers} {
		if err == nil && len(entries) > 0 {
			err = r.restore(ctx, entries, nil, r.as("postgres"))
		}
	}
	return err
}

func (r Restore) head() string { return filepath.Join(r.Dir, "archive") }

func (r Restore) as(user string) string {
	return "--dbname=" + postgres.With(r.address(r.Database), "user", user)
}

func (r Restore) takeSteps(ctx context.Context, rights *rights, c contents, archive io.Reader) error {
	err := rights.createLoader(ctx, c.owners, r.Trust.Parameters)
	for _, s := range c.steps {
		if err == nil && len(s.byLoader) > 0 {
			err = rights.lend(ctx)
		}
		switch {
		case err != nil:
			return err
		case s.isData:
			err = r.load(ctx, s, archive)
		case len(s.byLoader) > 0:
			err = r.restore(ctx, s.byLoader, nil, r.as(loader))
		default:
			err = r.restore(ctx, s.bySuperuser, nil, r.as("postgres"))
		}
	}
	if err != nil {
		return err
	}
	return rights.takeBack(ctx)
}

// load gives the archive to both logins at once. Each skips the other's tables.
func (r Restore) load(ctx context.Context, s step, archive io.Reader) error {
	running, ctx := errgroup.WithContext(ctx)
	var inputs []io.Writer
	var ends []io.Closer
	for user, entries := range map[string][]entry{"postgres": s.bySuperuser, loader: s.byLoader} {
		if len(entries) == 0 {
			continue
		}
		out, in := io.Pipe()
		inputs, ends = append(inputs, in), append(ends, in)
		running.Go(func() error {
			err := r.restore(ctx, entries, out, r.as(user))
			if err == nil {
				_, err = io.Copy(io.Discard, out) // It ends after its last table.
			}
			_ = out.CloseWithError(io.ErrClosedPipe)
			return err
		})
	}
	_, err := io.Copy(io.MultiWriter(inputs...), archive)
	for _, end := range ends {
		_ = end.Close()
	}
	if failure := running.Wait(); failure != nil {
		return failure
	}
	return err
}

// restore reads the table of contents, unless it is given the whole archive.
func (r Restore) restore(ctx context.Context, entries []entry, archive io.Reader, args ...string) error {
	list, err := os.CreateTemp(r.Dir, "list")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(list.Name()) }()
	var lines strings.Builder
	for _, e := range entries {
		lines.WriteString(e.line)
	}
	_, err = list.WriteString(lines.String())
	if err := errors.Join(err, list.Close()); err != nil {
		return err
	}
	process := r.command(ctx, append(args, "--exit-on-error", "--no-tablespaces", "--use-list="+list.Name())...)
	if process.Stdin = archive; archive == nil {
		process.Args = append(process.Args, r.head())
	}
	return run(process)
}

func (r Restore) command(ctx context.Context, args ...string) *exec.Cmd {
	process := postgres.Command(ctx, r.Program, args...)
	process.Env = postgres.WithoutLibpqSettings(process.Env)
	return process
}

func run(process *exec.Cmd) error {
	var said strings.Builder
	process.Stderr = &said
	if err := process.Run(); err != nil {
		return Failure("pg_restore", err, said.String())
	}
	return nil
}

// The lines that follow these quote statements and rows, which may hold secrets.
var complaint = regexp.MustCompile(`(?m)^pg_\w+: (?:error: |detail: Error message from server: )(.*)`)

// Failure is the error of pg_dump or pg_restore, without any of the data.
func Failure(program string, err error, said string) error {
	var causes []string
	for _, line := range complaint.FindAllStringSubmatch(said, 2) {
		causes = append(causes, line[1])
	}
	if causes == nil {
		return postgres.Failure(program, err, said)
	}
	return fmt.Errorf("%s: %w: %s", program, err, strings.Join(causes, " "))
}
