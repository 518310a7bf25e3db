// Package extensions says what is particular about each extension of the extended image.
// rules/postgres/extensions.cue has the settings that they need.
package extensions

import "strings"

// Cron runs in one database of a server, which the parameter CronDatabase names.
const (
	Cron         = "pg_cron"
	CronDatabase = "cron.database_name"
)

// Traits are how an extension differs from one that only needs CREATE EXTENSION.
type Traits struct {
	// IsPreloaded is true if the library of its name must be in shared_preload_libraries.
	IsPreloaded bool
	// IsOutputPlugin is true for a library of logical decoding, of which a database holds nothing.
	IsOutputPlugin bool
	// Schema takes the place of public as the default.
	Schema string
	// HoldsNoData is true if it can be dropped and made again, for a new version that comes without an update script.
	HoldsNoData bool
	// IsUpdatedByHand is true if ALTER EXTENSION must be the first statement of its session.
	IsUpdatedByHand bool
}

// Extended are the extensions that the extended image adds, with those that come in the package of PostGIS.
var Extended = map[string]Traits{
	"vector":      {},
	Cron:          {IsPreloaded: true},
	"pgaudit":     {IsPreloaded: true, HoldsNoData: true},
	"pg_partman":  {Schema: "partman"},
	"pg_repack":   {HoldsNoData: true},
	"timescaledb": {IsPreloaded: true, IsUpdatedByHand: true},
	"wal2json":    {IsOutputPlugin: true},

	"postgis":                      {},
	"postgis_raster":               {},
	"postgis_sfcgal":               {},
	"postgis_tiger_geocoder":       {},
	"postgis_topology":             {},
	"address_standardizer":         {},
	"address_standardizer_data_us": {},
}

// IsExtended is true for an extension that the plain image lacks, and the extended one has.
func IsExtended(name string) bool {
	_, found := Extended[name]
	return found
}

// spoken are what people call an extension, less any "pg" before it, where CREATE EXTENSION has another name.
var spoken = map[string]string{
	"vector": "vector", "gis": "postgis", "postgis": "postgis", "cron": Cron, "audit": "pgaudit", "partman": "pg_partman", "repack": "pg_repack",
	"timescale": "timescaledb", "timescaledb": "timescaledb", "uuid": "uuid-ossp", "trgm": "pg_trgm", "crypto": "pgcrypto",
}

// Meant is the extension that people mean by a name such as pgvector or PostGIS. It is "" for a name that is right or unknown.
func Meant(name string) string {
	if meant := spoken[strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "pg"), "_-")]; meant != name {
		return meant
	}
	return ""
}

// Libraries are the names in a list such as shared_preload_libraries, less what PostgreSQL would add to them.
func Libraries(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSuffix(strings.TrimPrefix(strings.Trim(name, ` "`), "$libdir/"), ".so"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
