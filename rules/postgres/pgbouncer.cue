package postgres

import (
	"list"
	"strconv"
	"strings"

	"pgsteady.io/rules/kube"
)

// See https://www.pgbouncer.org/config.html.

_pgbouncerConfig: {
	_role:   string
	_wanted: _

	let chosen = {
		for name, value in _poolerDefaults[_role] if _userPoolerParameters[name] == _|_ {(name): value}
		_userPoolerParameters
		if _userPoolerParameters.max_db_connections == _|_ {max_db_connections: "\(list.Max([div(_poolerBudget*3, 4), 1]))"}

		// One database's clients leave room for those of the others.
		if _userPoolerParameters.max_client_conn == _|_ && _userPoolerParameters.max_db_client_connections == _|_ {max_db_client_connections: "5000"}
	}
	out: """
		[databases]
		* = host=\(_serviceOf[_role]) port=5432

		[pgbouncer]
		listen_addr = *
		listen_port = 5432
		unix_socket_dir = /tmp
		pool_mode = \(_wanted.mode)
		auth_type = \(_poolerLogin)
		auth_user = pgsteady_pooler
		auth_dbname = postgres
		auth_query = \(_authQuery)
		client_tls_sslmode = require
		client_tls_cert_file = \(_tls.served.certificate)
		client_tls_key_file = \(_tls.served.key)
		server_tls_sslmode = verify-ca
		server_tls_ca_file = \(_tls.served.ca)
		server_tls_cert_file = \(_tls.certificate)
		server_tls_key_file = \(_tls.key)
		\(strings.Join([for name in (kube.#SortedKeys & {of: chosen}).keys {"\(name) = \(chosen[name])"}], "\n"))

		"""
}

// With md5, a role that has a SCRAM verifier still logs in by that.
_poolerLogin: [for line in resource.spec.hba if line =~ #"^\s*host.*\smd5(\s|$)"# {"md5"}, "scram-sha-256"][0]

// The connections that one pod may have. A quarter of the server's is left for direct clients, and for pods in a rollout.
_poolerBudget: [
	if resource.spec.pooler != _|_ {list.Max([div((_maxConnections-_reservedConnections)*3, 4*resource.spec.pooler.instances), 2])},
	0,
][0]
_maxConnections: [if _chosenParameters.max_connections != _|_ if _chosenParameters.max_connections =~ "^[0-9]{1,9}$" {strconv.Atoi(_chosenParameters.max_connections)}, 100][0]
_reservedConnections: [if _chosenParameters.superuser_reserved_connections =~ "^[0-9]{1,9}$" {strconv.Atoi(_chosenParameters.superuser_reserved_connections)}, 0][0]

// A role that is refused gets a password that nobody knows. With no row, PgBouncer would take the empty
// one for any name that it has met, and so for its own auth_user.
_authQuery: "SELECT rolname::text, coalesce((SELECT verifier FROM pgsteady.pooler_login(rolname)), gen_random_uuid()::text) " +
	"FROM pg_catalog.pg_roles WHERE rolname = $1"

_poolerDefaults: {
	primary: {
		max_client_conn:         "10000"
		max_prepared_statements: "200"

		// The JDBC driver sends it.
		ignore_startup_parameters: "extra_float_digits"

		// After one failed connection, PgBouncer would refuse every client for 15 seconds.
		server_login_retry:     "1"
		server_connect_timeout: "5"
		tcp_keepidle:           "30"
		tcp_keepintvl:          "10"
		tcp_keepcnt:            "3"
		log_connections:        "0"
		log_disconnections:     "0"
		log_stats:              "0"
	}

	// The agent notices a lost primary, but only this ends the connections to a lost replica.
	replica: {primary, tcp_user_timeout: "60000"}
}

_userPoolerParameters: {
	if resource.spec.pooler != _|_ for name, value in resource.spec.pooler.parameters {
		(name): [
			if (value & bool) != _|_ if value {"1"},
			if (value & bool) != _|_ if !value {"0"},
			if (value & float) != _|_ {strconv.FormatFloat(value, "f", -1, 64)},
			"\(value)",
		][0]
	}
}

// A reload stops at a bad line, and the next pod would not start. So only what is known gets there.
for name, value in _userPoolerParameters let path = "spec.pooler.parameters.\(strconv.Quote(name))" {
	let forms = [for form in _poolerForms for known in form.names if known == name {form}]
	if len(forms) == 0 {refusals: (path): "is no setting of PgBouncer that can be changed here"}
	for form in forms if value !~ form.pattern {refusals: (path): "must be \(form.what)"}
}

_poolerForms: [{
	what: "a whole number", pattern: "^(0|[1-9][0-9]{0,8})$"
	names: [
		"default_pool_size", "min_pool_size", "reserve_pool_size", "max_client_conn", "max_db_connections", "max_user_connections",
		"max_db_client_connections", "max_user_client_connections", "max_prepared_statements", "max_packet_size", "stats_period",
		"tcp_keepcnt", "tcp_keepidle", "tcp_keepintvl", "tcp_user_timeout", "tcp_socket_buffer", "sbuf_loopcnt", "verbose",
	]
}, {
	what: "a number of seconds", pattern: "^[0-9]{1,9}([.][0-9]{1,6})?$"
	names: [
		"autodb_idle_timeout", "cancel_wait_timeout", "client_idle_timeout", "client_login_timeout", "dns_max_ttl", "dns_nxdomain_ttl",
		"idle_transaction_timeout", "query_timeout", "query_wait_timeout", "reserve_pool_timeout", "server_check_delay",
		"server_connect_timeout", "server_idle_timeout", "server_lifetime", "server_login_retry",
	]
}, {
	what: "true or false", pattern: "^[01]$"
	names: [
		"application_name_add_host", "log_connections", "log_disconnections", "log_pooler_errors", "log_stats", "server_fast_close",
		"server_reset_query_always", "server_round_robin", "tcp_keepalive",
	]
}, {
	what: "one line of text", pattern: #"^[^\x00-\x1f]{0,1000}$"#
	names: ["ignore_startup_parameters", "server_check_query", "server_reset_query"]
}, {
	what: "tlsv1.2, tlsv1.3 or secure", pattern: "^(tlsv1[.][23]|secure)$"
	names: ["client_tls_protocols"]
}]
