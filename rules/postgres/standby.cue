package postgres

// See https://patroni.readthedocs.io/en/latest/standby_cluster.html, and internal/operator/cluster/source/standby.go.

if facts.standby == "Following" {
	if facts.takeover != _|_ {patroni: standby_cluster: {host: _takeoverHost, port: 5432}}

	// Anything else would promote it unasked.
	if facts.takeover == _|_ && resource.spec.source.standby == _|_ {
		refusals: "spec.source.standby": "the data is a standby's, so keep this field; to take writes, set promote in it first"
	}
	if resource.spec.source.standby != _|_ let source = resource.spec.source.standby {
		if source.host != _|_ {
			patroni: standby_cluster: {
				host: source.host
				port: source.port
				if source.slot != _|_ {primary_slot_name: source.slot}
			}
		}

		// The agent writes that file.
		if source.repository != _|_ {
			patroni: standby_cluster: restore_command: #"pgbackrest --config=/tmp/pgbackrest/source.conf --stanza=pgsteady archive-get %f "%p""#
		}

		// The leader then compares itself with the source.
		if source.promote {objects: ConfigMap: (_shared): data: promote: "true"}
	}
}

// Its password is in a file of the agent's. The method md5 also takes a SCRAM verifier.
_standbyHBA: [
	if facts.standbyLogin != _|_ {#"local replication "\#(facts.standbyLogin.username)" peer map=pgsteady"#},
	if facts.standbyLogin != _|_ {#"hostssl replication "\#(facts.standbyLogin.username)" all md5"#},
]
_standbyIdent: [if facts.standbyLogin != _|_ {#"pgsteady postgres "\#(facts.standbyLogin.username)""#}]

_loginOfMembers: [
	if facts.standby != "" if facts.standbyLogin != _|_ {
		username: facts.standbyLogin.username
		sslmode:  facts.standbyLogin.sslmode
		if facts.standbyLogin.sslmode == "verify-ca" {sslrootcert: "/pgsteady/backup/standby-ca.crt"}
	},
	_replicationLogin,
][0]
