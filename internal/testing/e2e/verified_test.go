package e2e

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/kube/pki"
	"github.com/pgsteady/pgsteady/testenv"
)

const jdbcClient = `class Client { public static void main(String[] args) throws Exception { java.sql.DriverManager.getConnection(args[0]).close(); } }`

// psql is among the leaks.
func TestTheVerifiedURIsWorkInPgxAndJDBC(t *testing.T) {
	testenv.LongOnly(t)
	inParallel(t)
	driver, err := testenv.InstallJDBC(t.Context())
	testenv.Require(t, err)
	s, mounted := newSite(t), t.TempDir()
	s.start("databases: [{name: orders}]", "roles: [{name: app, secret: {mountPath: "+mounted+"}, access: [{database: orders, level: Read}]}]")
	host := "shop-rw." + s.Name + ".svc"
	write := func(name, text string) string {
		require.NoError(t, os.WriteFile(filepath.Join(mounted, name), []byte(text), 0o600))
		return filepath.Join(mounted, name)
	}
	// Java runs outside the cluster's network, and finds the Service's name on loopback.
	const loopback = "127.54.32.1"
	s.forward(loopback+":5432", host+":5432")
	jdbc := func() (string, error) {
		printed, err := exec.CommandContext(t.Context(), "java", "-Djdk.net.hosts.file="+write("hosts", loopback+" "+host), "-cp", driver,
			write("Client.java", jdbcClient), s.secretValue("shop-app", "verified-jdbc-uri")).CombinedOutput()
		return string(printed), err
	}
	pgx := func() error { return s.tryAt(connectionTo(t, s.secretValue("shop-app", "verified-uri")), "SELECT") }

	write("ca.crt", s.secretValue("shop-app", "ca.crt"))
	require.NoError(t, pgx())
	printed, err := jdbc()
	require.NoError(t, err, printed)

	stranger, err := pki.EnsureAuthority(pki.KeyPair{}, shop, pki.AuthorityLifetime, time.Now())
	require.NoError(t, err)
	write("ca.crt", stranger.Certificate)
	require.ErrorContains(t, pgx(), "unknown authority")
	printed, _ = jdbc()
	require.Contains(t, printed, "PKIX path")
}

func (s site) forward(local, remote string) {
	listener, err := new(net.ListenConfig).Listen(s.T.Context(), "tcp", local)
	require.NoError(s.T, err)
	context.AfterFunc(s.T.Context(), func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := nodes.Dial(s.T.Context(), "tcp", remote); err == nil {
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			}
		}
	}()
}
