// Package inpod holds what the agents of members and poolers share: mounted files, and a port for
// probes and metrics. Its paths are those of rules/postgres/pod.cue.
package inpod

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The mounted ConfigMap and Secret.
const (
	ConfigDir  = "/pgsteady/config"
	SecretsDir = "/pgsteady/secrets"
)

// Login is the part of a connection string that logs in with the pod's certificate.
const Login = "sslmode=verify-ca sslrootcert=" + SecretsDir + "/server-ca.crt sslcert=" + SecretsDir + "/tls.crt sslkey=" + SecretsDir + "/tls.key"

// Identity reads the pod's own certificate, and the cluster's authority, as they are now.
func Identity() (own tls.Certificate, authority *x509.CertPool, err error) {
	own, err = tls.LoadX509KeyPair(filepath.Join(SecretsDir, "tls.crt"), filepath.Join(SecretsDir, "tls.key"))
	text, readErr := os.ReadFile(filepath.Join(SecretsDir, "ca.crt"))
	authority = x509.NewCertPool()
	authority.AppendCertsFromPEM(text)
	return own, authority, errors.Join(err, readErr)
}

// Files are a program's configuration and the certificates, as they were last loaded.
type Files struct {
	config string
	loaded []byte
}

// Loading is called just before a program starts.
func Loading(config string) *Files {
	files := &Files{config: config}
	files.loaded = files.read()
	return files
}

// ReloadOnChange calls reload, until that succeeds, whenever the kubelet has brought new files.
func (f *Files) ReloadOnChange(ctx context.Context, reload func(context.Context) error) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if current := f.read(); !bytes.Equal(current, f.loaded) && reload(ctx) == nil {
			slog.Info("reloading changed configuration or certificates")
			f.loaded = current
		}
	}, 2*time.Second)
}

func (f *Files) read() []byte {
	// A file that cannot be read counts as changed, which costs one reload.
	all, _ := os.ReadFile(f.config)
	for _, name := range []string{"ca.crt", "tls.crt", "server-ca.crt", "server.crt"} {
		text, _ := os.ReadFile(filepath.Join(SecretsDir, name))
		all = append(all, text...)
	}
	return all
}

// Pause waits for some time, or until the context ends.
func Pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
