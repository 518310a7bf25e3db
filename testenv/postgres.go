package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody runs PostgreSQL when we are root, which it refuses to be.
const nobody = 65534

// Postgres is a throw-away PostgreSQL server on loopback. Logins use SCRAM.
type Postgres struct {
	Host string
	Port int
	// Password is that of the superuser, postgres.
	Password string
	// LogPath is a file with every statement that the server received.
	LogPath string
	// BinDir holds the server's programs, and psql.
	BinDir string

	tether *tether
	server *exec.Cmd
}

// PostgresBinDir returns the directory of a major version's programs: Debian's
// if they are installed, else conda-forge's, which it installs.
func PostgresBinDir(ctx context.Context, major int) (string, error) {
	debian := fmt.Sprintf("/usr/lib/postgresql/%d/bin", major)
	if exists(filepath.Join(debian, "initdb")) {
		return debian, nil
	}
	prefix, err := condaPostgres(ctx, major)
	if err != nil {
		return "", fmt.Errorf("there is no %s: %w", debian, err)
	}
	return filepath.Join(prefix, "bin"), nil
}

// condaPostgres returns the conda environment of a major version, which it installs with some more packages.
func condaPostgres(ctx context.Context, major int, more ...string) (string, error) {
	name := strings.Join(append([]string{"postgresql", strconv.Itoa(major)}, more...), "-")
	dir, err := cachePath("tools", name)
	if err != nil {
		return "", err
	}
	if os.Geteuid() == 0 { // root's home is closed to the server's user
		dir = filepath.Join(machineCache, name)
	}
	return dir, installOnce(ctx, dir, func() error {
		if !installed("micromamba") {
			return fmt.Errorf("%w: PostgreSQL %d from conda-forge needs micromamba on PATH", ErrUnavailable, major)
		}
		return condaInstall(ctx, dir, append(more, fmt.Sprintf("postgresql=%d", major))...)
	})
}

// StartPostgres starts a server that lasts until Stop, or until this process ends. options are those of the program postgres.
func StartPostgres(ctx context.Context, major int, options ...string) (*Postgres, error) {
	binDir, err := PostgresBinDir(ctx, major)
	if err != nil {
		return nil, err
	}
	tether, err := newTether(ctx, "postgres")
	if err != nil {
		return nil, err
	}
	p := &Postgres{
		Host: "127.0.0.1", Password: rand.Text(), LogPath: tether.path("postgres.log"), BinDir: binDir, tether: tether,
	}
	if err = p.initialize(ctx); err == nil {
		err = p.start(ctx, options)
	}
	if err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting PostgreSQL %d: %w", major, err)
	}
	return p, nil
}

// URL returns the superuser's connection string for a database.
func (p *Postgres) URL(database string) string {
	address := url.URL{
		Scheme: "postgres", User: url.UserPassword("postgres", p.Password),
		Host: net.JoinHostPort(p.Host, strconv.Itoa(p.Port)), Path: "/" + database, RawQuery: "sslmode=disable",
	}
	return address.String()
}

// Stop ends the server and removes its files.
func (p *Postgres) Stop() {
	end(p.server, syscall.SIGQUIT)
	p.tether.cut()
}

func (p *Postgres) initialize(ctx context.Context) error {
	data, password := p.tether.path("data"), p.tether.path("password")
	if err := os.Mkdir(data, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(password, []byte(p.Password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := os.Chmod(p.tether.dir, 0o711); err != nil {
			return err
		}
		for _, path := range []string{data, password} {
			if err := os.Chown(path, nobody, nobody); err != nil {
				return err
			}
		}
	}
	_, err := output(p.command(ctx, "initdb", "--pgdata", data, "--username=postgres", "--pwfile", password,
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"))
	return err
}

func (p *Postgres) start(ctx context.Context, options []string) (err error) {
	if p.Port, err = freePort(ctx); err != nil {
		return err
	}
	p.server = p.command(context.WithoutCancel(ctx), "postgres", "-D", p.tether.path("data"),
		"--listen_addresses="+p.Host, "--port="+strconv.Itoa(p.Port), "--unix_socket_directories=",
		"--fsync=off", "--full_page_writes=off", "--shared_buffers=32MB", "--max_connections=200",
		"--max_prepared_transactions=10", "--wal_level=logical", "--log_statement=all")
	p.server.Args = append(p.server.Args, options...)
	if err := p.tether.start(p.server, p.LogPath); err != nil {
		return err
	}
	return withLog(await(ctx, "a login", time.Minute, p.login), p.LogPath)
}

func (p *Postgres) login(ctx context.Context) error {
	conn, err := pgconn.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

func (p *Postgres) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.BinDir, program), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=" + p.BinDir + ":/usr/bin:/bin"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
