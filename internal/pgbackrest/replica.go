package pgbackrest

import (
	"context"
	"path/filepath"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Members know each other by the certificates in a directory: ca.crt, tls.crt and tls.key.

// Replica is a member that runs Serve, and has its data under the same paths as the primary.
type Replica struct{ Host, Certificates string }

// arguments are none for nil.
func (r *Replica) arguments(options Options) []string {
	if r == nil {
		return nil
	}
	return []string{
		"--backup-standby", "--pg2-host=" + r.Host, "--pg2-host-type=tls", "--pg2-host-ca-file=" + filepath.Join(r.Certificates, "ca.crt"),
		"--pg2-host-cert-file=" + filepath.Join(r.Certificates, "tls.crt"), "--pg2-host-key-file=" + filepath.Join(r.Certificates, "tls.key"),
		"--pg2-path=" + options.Data, "--pg2-socket-path=" + options.Socket, "--pg2-user=postgres",
	}
}

// Serve lets a primary whose certificate has that name read this member's files for a backup. It uses
// pgBackRest's port, 8432, until the context ends.
func (c *Client) Serve(ctx context.Context, address, certificates, primary string) error {
	_, err := postgres.Run(command(ctx, c.options.Data, "server", "--config="+c.config, "--tls-server-address="+address, "--tls-server-auth="+primary+"="+stanza,
		"--tls-server-ca-file="+filepath.Join(certificates, "ca.crt"), "--tls-server-cert-file="+filepath.Join(certificates, "tls.crt"),
		"--tls-server-key-file="+filepath.Join(certificates, "tls.key")), "")
	return err
}
