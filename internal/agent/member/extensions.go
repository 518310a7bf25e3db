package member

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
	"github.com/pgsteady/pgsteady/internal/protocol"
)

// reportExtensions tells the operator what restored data needs of the image, since its manifest may not say so.
func (c creation) reportExtensions(ctx context.Context) error {
	found := map[string]string{}
	err := c.dir.inEachDatabase(ctx, func(connection *pgx.Conn) error {
		names, err := postgres.Column[string](connection.Query(ctx, "SELECT extname::text FROM pg_catalog.pg_extension"))
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !extensions.IsExtended(name) }) {
			found[name] = connection.Config().Database
		}
		return err
	})
	if err == nil {
		c.status.update(func(status *protocol.InstanceStatus) { status.RestoredExtensions = found })
	}
	return err
}

// preloads are what some extensions need before they can be created.
func (c creation) preloads() []string {
	parameters := protocol.DecodeOrZero[protocol.Settings](c.orders[protocol.SettingsKey]).Parameters
	settings := []string{"shared_preload_libraries=" + parameters["shared_preload_libraries"]}
	if database := parameters[extensions.CronDatabase]; database != "" {
		// Without workers, it runs no job on half of the data.
		settings = append(settings, extensions.CronDatabase+"="+database, "max_worker_processes=0")
	}
	return settings
}
