package pgrestore

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgsteady/pgsteady/internal/postgres"
)

// Trust is what the superuser may restore itself, since nobody else has had a say in it.
type Trust struct {
	// Roles are the superusers of the source and of the target.
	Roles []string
	// Objects are the oids of what only a superuser can make or fill, whoever owns it.
	Objects []uint32
	// Parameters are those of extensions and applications that functions set. Only a superuser may name one that is unknown.
	Parameters []string
}

const selectTrust = `
SELECT ARRAY(SELECT rolname::text FROM pg_roles WHERE rolsuper OR rolname = 'postgres'), ARRAY(
	SELECT unnest(extconfig) FROM pg_extension
	UNION ALL SELECT oid FROM pg_type WHERE oid >= 16384 AND typtype = 'b' AND typcategory <> 'A'
	UNION ALL SELECT p.oid FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE p.oid >= 16384 AND prokind <> 'a' AND (NOT lanpltrusted OR proleakproof OR EXISTS (
		SELECT FROM unnest(proconfig) entry WHERE split_part(entry, '=', 1) IN (SELECT name FROM pg_settings WHERE context = 'superuser'))))::int8[],
	ARRAY(SELECT DISTINCT split_part(entry, '=', 1) FROM pg_proc, unnest(proconfig) entry WHERE split_part(entry, '=', 1) LIKE '%.%')`

// ReadTrust asks the database that is to be dumped.
func ReadTrust(ctx context.Context, source *pgx.Conn) (trust Trust, err error) {
	err = source.QueryRow(ctx, selectTrust).Scan(&trust.Roles, &trust.Objects, &trust.Parameters)
	return trust, err
}

// entry is a line of pg_restore --list, such as "215; 1259 16385 TABLE public orders app".
type entry struct {
	line string
	// catalog is the oid of the system catalog that has the object, or 0.
	catalog, oid uint32
	// description begins with the kind and ends with the owner. Names in between can look like either.
	description string
}

var entryLine = regexp.MustCompile(`^\d+; (\d+) (\d+) `)

func parseList(list string) (entries []entry) {
	for line := range strings.Lines(list) {
		if parts := entryLine.FindStringSubmatch(line); parts != nil {
			catalog, _ := strconv.ParseUint(parts[1], 10, 32)
			oid, _ := strconv.ParseUint(parts[2], 10, 32)
			entries = append(entries, entry{line, uint32(catalog), uint32(oid), strings.TrimSuffix(line[len(parts[0]):], "\n")})
		}
	}
	return entries
}

// is looks only at entries without a catalog, whose kind cannot be mistaken for a name.
func (e entry) is(kinds ...string) bool {
	return e.catalog == 0 && slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(e.description, kind+" ") })
}

// The oids of pg_type, pg_proc, pg_class, pg_attrdef, pg_constraint, pg_rewrite, pg_trigger, pg_policy,
// pg_statistic_ext and pg_publication_rel, whose objects can have expressions.
var catalogsWithCode = []uint32{1247, 1255, 1259, 2604, 2606, 2618, 2620, 3256, 3381, 6106}

const (
	defaultACLCatalog   = 826
	eventTriggerCatalog = 3466
)

// hasCode also holds for what belongs with such entries, and would otherwise split them into many steps.
func (e entry) hasCode() bool {
	return slices.Contains(catalogsWithCode, e.catalog) || e.is("TABLE DATA", "TABLE ATTACH", "INDEX ATTACH", "SEQUENCE OWNED BY", "ROW SECURITY")
}

func (e entry) isData() bool { return e.is("TABLE DATA", "BLOBS") }

func (e entry) isAboutDatabase() bool {
	return e.is("ACL - DATABASE", "COMMENT - DATABASE", "SECURITY LABEL - DATABASE")
}

// isLast is true for what pg_restore itself puts off, and for what nothing depends on. A refresh runs as the view's owner.
func (e entry) isLast() bool {
	return e.catalog == defaultACLCatalog || e.is("ACL", "COMMENT", "SECURITY LABEL", "MATERIALIZED VIEW DATA")
}

func (e entry) isAboutEventTrigger() bool {
	return e.catalog == eventTriggerCatalog || e.is("COMMENT - EVENT TRIGGER", "SECURITY LABEL - EVENT TRIGGER")
}

// owners returns each of the roles that the entry may belong to.
func (e entry) owners(roles map[string]bool) (owners []string) {
	for _, rest, found := strings.Cut(e.description, " "); found; _, rest, found = strings.Cut(rest, " ") {
		if _, isRole := roles[rest]; isRole {
			owners = append(owners, rest)
		}
	}
	return owners
}

// step is one run of pg_restore, or for the data two at once.
type step struct {
	isData                bool
	bySuperuser, byLoader []entry
}

// contents is an archive's entries, in the order in which they are restored.
type contents struct {
	database, last []entry
	steps          []step
	// eventTriggers follow even the last, which would fire them as the superuser.
	eventTriggers []entry
	// owners are those whose rights the loader needs.
	owners map[string]bool
}

// arrange takes every role of the target, and for each whether it is trusted.
func arrange(entries []entry, roles map[string]bool, trusted []uint32) contents {
	c, data, lastData := contents{owners: map[string]bool{}}, step{isData: true}, -1
	for at, e := range entries {
		if e.isData() {
			lastData = at
		}
	}
	for at, e := range entries {
		owners := e.owners(roles)
		untrusted := slices.DeleteFunc(slices.Clone(owners), func(role string) bool { return roles[role] })
		byLoader := e.hasCode() && (len(owners) == 0 || len(untrusted) > 0) && !slices.Contains(trusted, e.oid)
		if byLoader {
			for _, owner := range untrusted {
				c.owners[owner] = true
			}
		}
		switch {
		case e.isAboutDatabase():
			c.database = append(c.database, e)
		case e.isAboutEventTrigger():
			c.eventTriggers = append(c.eventTriggers, e)
		case e.isLast():
			c.last = append(c.last, e)
		case e.isData():
			if data.add(e, byLoader); at == lastData {
				c.steps = append(c.steps, data)
			}
		default:
			if n := len(c.steps); n == 0 || c.steps[n-1].isData || (len(c.steps[n-1].byLoader) > 0) != byLoader {
				c.steps = append(c.steps, step{})
			}
			c.steps[len(c.steps)-1].add(e, byLoader)
		}
	}
	return c
}

func (s *step) add(e entry, byLoader bool) {
	if byLoader {
		s.byLoader = append(s.byLoader, e)
	} else {
		s.bySuperuser = append(s.bySuperuser, e)
	}
}

func readRoles(ctx context.Context, conn *pgx.Conn, trust Trust) (map[string]bool, error) {
	found, err := postgres.Rows[struct {
		Name      string
		Superuser bool
	}](conn.Query(ctx, "SELECT rolname::text, rolsuper FROM pg_roles"))
	roles := map[string]bool{}
	for _, role := range found {
		roles[role.Name] = role.Superuser || slices.Contains(trust.Roles, role.Name)
	}
	return roles, err
}
