package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
	"github.com/pgsteady/pgsteady/internal/postgres/extensions"
)

// checkVersion is about a version that is stated for a new extension.
func checkVersion(ctx context.Context, conn *pgx.Conn, spec Database, extension Extension) error {
	if extension.Version == "" || extensions.Extended[extension.Name].IsOutputPlugin {
		return nil
	}
	var standard string
	var versions []string
	var trusted bool
	err := conn.QueryRow(ctx, `
		SELECT min(default_version), array_agg(version ORDER BY version), bool_or(trusted AND version = $2)
		FROM pg_available_extension_versions JOIN pg_available_extensions USING (name) WHERE name = $1`,
		extension.Name, extension.Version).Scan(&standard, &versions, &trusted)
	switch {
	case err != nil:
		return fmt.Errorf("read the versions of extension %q: %w", extension.Name, err)
	case !slices.Contains(versions, extension.Version):
		return fail(ExtensionUnavailable, fmt.Sprintf("the server has no version %s of extension %q, only %s: state one of those, or none",
			extension.Version, extension.Name, postgres.OneLine(strings.Join(versions, ", "), 200)))
	}
	return spec.checkChoice(extension, standard, trusted)
}

// checkChoice keeps a tenant to the default version. An old script may have a flaw, and one from "unpackaged" adopts the tenant's code.
func (d Database) checkChoice(extension Extension, standard string, trusted bool) error {
	return needsPrivilege(extension.Version != standard && !trusted && !d.Privileged,
		fmt.Sprintf("another version than %s of the untrusted extension %q", standard, extension.Name))
}

// updateExtension brings a declared extension to its stated version. If it follows the image, that is the default one,
// and whatever stands in the way is no fault: it stays as it is.
func (p *pass) updateExtension(ctx context.Context, conn *pgx.Conn, spec Database, live liveExtension, installed map[string]string, follows bool) error {
	at := slices.IndexFunc(spec.Extensions, func(e Extension) bool { return e.Name == live.Name })
	if at < 0 {
		return nil
	}
	stated := spec.Extensions[at].Version
	wanted := Extension{Name: live.Name, Version: cmp.Or(stated, live.Default)}
	switch {
	case wanted.Version == live.Version || wanted.Version == "" || stated == "" && (!follows || spec.Supply.IsRolling):
		return nil
	case spec.Supply.IsRolling:
		// A member with the former image would lack the new version's code.
		return fail(WaitingForExtension, fmt.Sprintf("extension %q gets version %s once no member of %s waits for a restart", live.Name, stated, spec.Supply.Cluster))
	}
	next, refusal, err := planUpdate(ctx, conn, spec, live, wanted)
	if err != nil || refusal != nil && stated == "" {
		return err
	}
	if refusal != nil {
		return refusal
	}
	for _, name := range next.Requires {
		next.path = append(next.path, installed[name])
	}
	return p.runScript(ctx, conn, spec, next)
}

func planUpdate(ctx context.Context, conn *pgx.Conn, spec Database, live liveExtension, wanted Extension) (next script, refusal, err error) {
	var hasPath bool
	offers, err := readOffers(ctx, conn, live.Name)
	if err == nil && len(offers) > 0 {
		err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_extension_update_paths($1) WHERE source = $2 AND target = $3 AND path IS NOT NULL)`,
			live.Name, live.Version, wanted.Version).Scan(&hasPath)
	}
	if err != nil {
		return next, nil, fmt.Errorf("read the updates of extension %q: %w", live.Name, err)
	}
	traits := extensions.Extended[live.Name]
	has := fmt.Sprintf("extension %q has version %s, ", live.Name, live.Version)
	switch {
	case len(offers) == 0 || !hasPath && (!traits.HoldsNoData || wanted.Version != live.Default):
		return next, fail(ExtensionUnavailable, has+"and the server has no update from that to "+wanted.Version+": state the version that it has, or none"), nil
	case traits.IsUpdatedByHand || !offers[0].Superuser && !live.OwnedBySuperuser:
		// The owner of such an extension can attach its code to all that the script touches.
		return next, fail(ExtensionUnavailable, has+"and is not updated for you: run ALTER EXTENSION "+postgres.Ident(live.Name)+" UPDATE as its owner, first in a session"), nil
	}
	next = script{Offer: offers[0], schema: live.Schema, path: []string{live.Schema}, version: wanted.Version, isUpdate: true, replaces: !hasPath}
	return next, cmp.Or(spec.checkTrust(next.Offer), spec.checkChoice(wanted, live.Default, next.Trusted)), nil
}
