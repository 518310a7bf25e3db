package adminpool_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/adminpool"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
)

func selfSigned(t *testing.T, name string) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

func serveTLS(t *testing.T, e *pgtest.Env, files map[string]string) {
	dir := e.Query("postgres", "SHOW data_directory")[0]
	info, err := os.Stat(dir)
	require.NoError(t, err)
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		require.NoError(t, os.Chown(filepath.Join(dir, name), int(info.Sys().(*syscall.Stat_t).Uid), -1))
	}
	e.Exec("postgres", "ALTER SYSTEM SET ssl_ca_file = 'clients.crt'", "ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()")
	e.Await("SELECT WHERE current_setting('ssl')::bool")
}

func TestEverySSLModeMeansWhatItDoesInLibpq(t *testing.T) {
	e := pgtest.New(t, 15, false)
	serverCertificate, serverKey := selfSigned(t, "db.test")
	clientCertificate, clientKey := selfSigned(t, "certified")
	e.AsAdmin("CREATE ROLE certified LOGIN", "CREATE ROLE clear LOGIN PASSWORD '"+pgtest.Password+"'")
	serveTLS(t, e, map[string]string{
		"server.crt": serverCertificate, "server.key": serverKey, "clients.crt": clientCertificate,
		"pg_hba.conf": "hostssl all certified all cert\nhost all clear all password\nhost all all all scram-sha-256\n",
	})

	const refused, plain, encrypted = "", "false", "true"
	for name, c := range map[string]struct {
		config adminpool.Config
		want   string
	}{
		"disable":                      {adminpool.Config{SSLMode: "disable"}, plain},
		"allow":                        {adminpool.Config{SSLMode: "allow"}, plain},
		"prefer":                       {adminpool.Config{SSLMode: "prefer"}, encrypted},
		"require":                      {adminpool.Config{SSLMode: "require"}, encrypted},
		"require, another CA":          {adminpool.Config{SSLMode: "require", CA: clientCertificate}, refused},
		"verify-ca":                    {adminpool.Config{SSLMode: "verify-ca", CA: serverCertificate}, encrypted},
		"verify-ca, another CA":        {adminpool.Config{SSLMode: "verify-ca", CA: clientCertificate}, refused},
		"verify-full":                  {adminpool.Config{CA: serverCertificate, ServerName: "db.test"}, encrypted},
		"verify-full, another name":    {adminpool.Config{CA: serverCertificate}, refused},
		"verify-full, no CA":           {adminpool.Config{ServerName: "db.test"}, refused},
		"client certificate":           {adminpool.Config{SSLMode: "require", User: "certified", ClientCertificate: clientCertificate, ClientKey: clientKey}, encrypted},
		"clear password to a stranger": {adminpool.Config{SSLMode: "require", User: "clear"}, refused},
		"clear password, verified":     {adminpool.Config{SSLMode: "verify-ca", CA: serverCertificate, User: "clear"}, encrypted},
	} {
		config := c.config
		config.Host, config.Port, config.Password = e.Config().Host, e.Config().Port, pgtest.Password
		if config.User == "" {
			config.User = e.Admin
		}
		got, err := ask(t.Context(), open(t, config), "", "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
		assert.Equal(t, c.want, got, "%s: %v", name, err)
	}
}

func TestUnusableSettingsAreRefusedAtOnce(t *testing.T) {
	for want, config := range map[string]adminpool.Config{
		"a host":             {User: "admin"},
		"is none of":         {Host: "db", User: "admin", SSLMode: "on"},
		"needs a CA":         {Host: "db", User: "admin", SSLMode: "verify-ca"},
		"no PEM certificate": {Host: "db", User: "admin", CA: "x"},
		"client certificate": {Host: "db", User: "admin", ClientKey: "x"},
	} {
		_, err := adminpool.New(config)
		assert.ErrorContains(t, err, want)
	}
}
