package member

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/pgsteady/pgsteady/internal/agent/inpod"
	"github.com/pgsteady/pgsteady/internal/pgbackrest"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// relayRepository lets the clusters that spec.backup.allowRestore admits read the repository. The port opens with the first of them.
func relayRepository(ctx context.Context) {
	var relay atomic.Pointer[http.Handler]
	listen := sync.OnceValue(func() error {
		config := &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			own, _, err := inpod.Identity()
			return &own, err
		}}
		return inpod.Serve(ctx, pgbackrest.RelayAddress, config, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
			(*relay.Load()).ServeHTTP(response, request)
		}))
	})
	whileConfigured(ctx, protocol.BackupsFile, func(ctx context.Context, config protocol.BackupConfig) {
		if config.RelayKey != "" {
			repository := pgbackrest.Repository(config.Repository)
			relay.Store(new(pgbackrest.Relay(repository, config.RelayKey)))
			defer relay.Store(new(pgbackrest.Relay(repository, "")))
			if err := listen(); err != nil {
				slog.Warn("other namespaces cannot read the backups through this member", "error", err)
			}
		}
		<-ctx.Done()
	})
}

// relayToken is read for each request, since a restore can outlast many.
func relayToken() string {
	origin := cmp.Or(readConfig[protocol.Origin](protocol.OriginFile), &protocol.Origin{})
	return cmp.Or(origin.Restore, &protocol.Restore{}).RelayToken
}
