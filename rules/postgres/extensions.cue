package postgres

import (
	"list"
	"regexp"
	"strings"

	"pgsteady.io/rules/kube"
)

// The image and the settings that follow from extensions; see internal/operator/cluster/extending.

#Extensions: {
	// True if the data may use one of the extended image's.
	inUse!: bool

	// True if the members' default image is the extended one.
	extended!: bool

	// Those whose settings are due, which is once no member runs the plain image.
	configured?: [...string]
	cronDatabase?: string

	// What the pins store.
	pinned!: string
}

// A preview has no facts, and knows only what the resource itself declares.
_extensions: [if facts.extensions != _|_ {facts.extensions}, _declaredExtensions][0]
_declaredExtensions: {
	let declared = [
		if resource.spec.extensions != _|_ for name in resource.spec.extensions {"name": name},
		if resource.spec.databases != _|_ for entry in resource.spec.databases if entry.extensions != _|_
		for extension in entry.extensions {name: extension.name, database: entry.name},
	]
	let cronDatabases = [for each in declared if each.name == "pg_cron" if each.database != _|_ {each.database}]
	configured: [for each in declared if list.Contains(kube.ExtendedExtensions, each.name) {each.name}]
	inUse:    len(configured) > 0
	extended: inUse
	pinned:   "{}"
	if len(cronDatabases) > 0 {cronDatabase: cronDatabases[0]}
}

// Only pgsteady's own images have an extended one, whose tag has a suffix. A digest is that of the plain one.
_extended: {
	plain: string
	out: [
		if plain !~ "-extended(@|$)" {regexp.ReplaceAll("((?:^|/)pgsteady-postgres:[^/@]+)(?:@.*)?$", plain, "${1}-extended")},
		plain,
	][0]
}

_configured: {if _extensions.configured != _|_ for name in _extensions.configured {(name): true}}

// TimescaleDB asks to be the first.
_libraries: [for name in ["timescaledb", "pg_cron", "pgaudit"] if _configured[name] != _|_ {name}]

// The user's list stays as it is, and follows the libraries that it lacks.
_preloaded: {
	let given = [if _givenParameters.shared_preload_libraries != _|_ {strings.TrimSpace(_givenParameters.shared_preload_libraries)}, ""][0]
	strings.Join([for name in _libraries if given !~ #"(^|[,/"\s])\#(name)(\.so)?($|[,"\s])"# {name}, if given != "" {given}], ",")
}

// Defaults, below spec.parameters and those of extra rules.
_extensionParameters: {
	if _configured.pg_cron != _|_ {
		// Otherwise a job logs in over the network, and needs a password.
		"cron.use_background_workers": "on"
		if _extensions.cronDatabase != _|_ {"cron.database_name": _extensions.cronDatabase}
	}
	if _configured.timescaledb != _|_ {"timescaledb.telemetry_level": "off"}

	// Jobs and schedulers would take all of PostgreSQL's 8, and leave none to parallel queries.
	if _configured.pg_cron != _|_ || _configured.timescaledb != _|_ {max_worker_processes: "32"}
	if _configured.wal2json != _|_ {wal_level: "logical"}
}

// Only recent minor versions have this parameter. Patroni leaves it out for the others, whose settings check would fail on it.
if _configured.wal2json != _|_ if _settings.parameters.output_plugin_libraries == _|_ {
	patroni: postgresql: parameters: output_plugin_libraries: "pgoutput, test_decoding, wal2json"
}
