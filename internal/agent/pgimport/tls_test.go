//go:build linux

package pgimport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/testenv"
)

func selfSigned(t *testing.T) (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "source"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func TestSourceIsVerifiedAgainstItsCA(t *testing.T) {
	testenv.LongOnly(t)
	f := newFixture(t, 15, 15)
	certificate, key := selfSigned(t)
	file := filepath.Join(t.TempDir(), "server.pem")
	require.NoError(t, os.WriteFile(file, append(key, certificate...), 0o600))
	f.source.sql("postgres", "ALTER SYSTEM SET ssl_cert_file = '"+file+"'", "ALTER SYSTEM SET ssl_key_file = '"+file+"'",
		"ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()")
	source := f.admin
	source.SSLMode = "require"
	encrypted, err := remoteOf(source, t.TempDir())
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		return encrypted.session(t.Context(), "postgres", func(*pgx.Conn) error { return nil }) == nil
	}, 30*time.Second, 20*time.Millisecond)
	_, err = f.run(source, "postgres")
	require.NoError(t, err)

	other, _ := selfSigned(t)
	source.SSLMode, source.CA = "verify-full", string(other)
	f.fails(source, "postgres", "unknown authority")
	source.CA = string(certificate)
	_, err = f.run(source, "postgres")
	require.NoError(t, err)
}
