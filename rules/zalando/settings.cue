package zalando

import (
	"list"
	"regexp"
	"strconv"
	"strings"

	"pgsteady.io/rules/kube"
)

// Those that the CRD of Postgres refuses.
_ownParameters: "^(port|listen_addresses|cluster_name|data_directory|(config|hba|ident|external_pid|promote_trigger)_file|include(_dir|_if_exists)?|" +
	"unix_socket_.*|ssl|ssl_(ca|cert|key)_file|archive_(mode|command|library|cleanup_command)|restore_command|" +
	"recovery_(target.*|end_command|min_apply_delay)|primary_(conninfo|slot_name)|hot_standby|wal_log_hints|synchronous_standby_names)$"

_spilosLibraries: ["bg_mon", "pg_auth_mon", "pg_mon", "pg_stat_kcache", "pgextwlist", "set_user"]
_postgresLibraries: ["auth_delay", "auto_explain", "passwordcheck", "pg_prewarm", "pg_stat_statements"]

// The libraries of the extended image, with the extension that brings each.
_extensionOf: {pg_cron: "pg_cron", pg_partman_bgw: "pg_partman", pg_repack: "pg_repack", pgaudit: "pgaudit", timescaledb: "timescaledb", vector: "vector", wal2json: "wal2json"}

// What becomes of each parameter: a value, a warning, or both.
_parameters: [
	for parameter, written in given.postgresql.parameters {
		let known = strings.ToLower(parameter)
		let text = "\(written)"
		let omissions = [
			if known =~ _ownParameters {"is set by pgsteady, and is left out; remove it"},
			if kube.PatroniMinimum[known] != _|_ if text =~ "^[0-9]{1,9}$" if strconv.Atoi(text) < kube.PatroniMinimum[known] {
				"is left out, as Patroni ignores a value below \(kube.PatroniMinimum[known]); raise it"
			},
			if known == "wal_level" && text !~ "^(?i:replica|logical)$" {"is left out, and so is replica; set replica or logical"},
		]
		key: parameter
		if len(omissions) > 0 {warning: omissions[0]}
		if len(omissions) == 0 && known != "shared_preload_libraries" {value: written}
		if known == "shared_preload_libraries" {
			let libraries = [for word in strings.Split(text, ",") let library = strings.Trim(word, " '\"") if library != "" {library}]
			let lacking = [for library in libraries if !list.Contains(_postgresLibraries, library) && _extensionOf[library] == _|_ {library}]
			extensions: [for library in libraries if _extensionOf[library] != _|_ {_extensionOf[library]}]
			value: strings.Join([for library in libraries if !list.Contains(_spilosLibraries, library) {library}], ",")
			if len(lacking) > 0 {
				warning: "the image lacks \(strings.Join(lacking, ", ")); those that Spilo loads for itself are left out, and the rest need spec.image"
			}
		}
	},
]

_neededExtensions: {
	for each in _parameters if each.extensions != _|_ for extension in each.extensions {(extension): true}
	for slot in _keptSlots if _extensionOf[slot.plugin] != _|_ {(_extensionOf[slot.plugin]): true}
}
if len(_neededExtensions) > 0 {postgres: extensions: (kube.#SortedKeys & {of: _neededExtensions}).keys}

_keptParameters: {for each in _parameters if each.value != _|_ {(each.key): each.value}}
if len(_keptParameters) > 0 {postgres: parameters: _keptParameters}
warnings: {for each in _parameters if each.warning != _|_ {"spec.postgresql.parameters.\(each.key)": each.warning}}

// As in Spilo. The method md5 also takes a SCRAM verifier, and so suits roles that came with the data.
_allowsPlainText: len([for variable in given.env if variable.name == "ALLOW_NOSSL" if variable.value != _|_ if variable.value != "" {true}]) > 0
_defaultHBA: ["host all all 127.0.0.1/32 md5", "host all all ::1/128 md5", [if _allowsPlainText {"host all all all md5"}, "hostssl all all all md5"][0]]

_teamsLogin: #"\s(pam|\+zalandos)(\s|$)"#

postgres: hba: [
	if len(given.patroni.pg_hba) == 0 for line in _defaultHBA {line},
	for line in given.patroni.pg_hba if line !~ _teamsLogin {line},
]

for index, line in given.patroni.pg_hba {
	if line =~ _teamsLogin {
		warnings: "spec.patroni.pg_hba[\(index)]": "is left out, as there is no login through PAM; give those people roles with passwords"
	}
	if line !~ _teamsLogin && regexp.Match(#"\s(cert(\s|$)|clientcert=)"#, line) {
		warnings: "spec.patroni.pg_hba[\(index)]": "takes only certificates of the cluster's own authority; have clients use passwords"
	}
}

// Spilo's default, which decides the order of text.
postgres: initdb: locale: [if given.patroni.initdb.locale != _|_ {given.patroni.initdb.locale}, "en_US.UTF-8"][0]
if given.patroni.initdb.encoding != _|_ {postgres: initdb: encoding: given.patroni.initdb.encoding}

for option, value in given.patroni.initdb let path = "spec.patroni.initdb.\(option)" {
	if option != "locale" && option != "encoding" && !(option == "data-checksums" && "\(value)" == "true") {
		warnings: (path): "is left out, and checksums are always on; spec.initdb takes only encoding and locale"
	}
}

if given.patroni.ttl > 0 {
	let ttl = list.Min([list.Max([given.patroni.ttl, 20]), 3600])
	postgres: failover: "ttl": "\(ttl)s"
	if ttl != given.patroni.ttl {warnings: "spec.patroni.ttl": "becomes \(ttl); choose from 20 to 3600"}
}
if given.patroni.maximum_lag_on_failover > 0 {postgres: failover: maximumLag: given.patroni.maximum_lag_on_failover}

_synchronous: list.Max([given.patroni.synchronous_node_count, 1])
_asksForSynchronous: [if given.patroni.synchronous_mode != _|_ {given.patroni.synchronous_mode}, false][0]
_leastInstances: [if _asksForSynchronous && given.patroni.synchronous_mode_strict {_synchronous + 1}, 1][0]

// Only a written false gives up the durable default.
if given.patroni.synchronous_mode != _|_ if !_asksForSynchronous {postgres: replication: synchronous: 0}
if _asksForSynchronous {
	postgres: replication: synchronous: _synchronous
	if given.patroni.synchronous_mode_strict {postgres: replication: strict: true}
}

for field in ["loop_wait", "retry_timeout"] if given.patroni[field] > 0 {
	warnings: "spec.patroni.\(field)": "is left out, as it follows from spec.failover.ttl; extra rules can set it"
}
if !given.patroni.failsafe_mode {
	warnings: "spec.patroni.failsafe_mode": "is always on, so the primary outlasts an outage of the API server; remove it"
}
