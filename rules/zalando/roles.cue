package zalando

import (
	"list"
	"strings"

	"pgsteady.io/rules/kube"
)

_secretOf: {
	user: string
	let ofUser = strings.Replace(facts.secretName, "{username}", strings.Replace(user, "_", "-", -1), -1)
	let ofKind = strings.Replace(strings.Replace(ofUser, "{tprkind}", "postgresql", -1), "{tprgroup}", "acid.zalan.do", -1)
	out: strings.Replace(ofKind, "{cluster}", name, -1)
}

if !strings.Contains(facts.secretName, "{username}") || !strings.Contains(facts.secretName, "{cluster}") {
	refusals: "--zalando-secret-name": "needs {username} and {cluster}"
}

_superuserSecret: (_secretOf & {user: "postgres"}).out
postgres: superuserAlias: {"name": _superuserSecret, "labels": labels}

_skippedUsers: ["postgres", "standby", "admin", "cron_admin"]

_createRoleIsSuperuser: _version =~ "^1[0-5]$"

// The settings of each of spec.users that becomes a role of its own.
_users: {
	for user, written in given.users if !list.Contains(_skippedUsers, user) && _preparedGroups[user] == _|_ {
		let flags = [for flag in written {strings.ToLower(flag)}]
		let powers = [for power in ["superuser", "createdb", "createrole", "replication", "bypassrls"] if list.Contains(flags, power)
			if power != "createrole" || !_createRoleIsSuperuser || list.Contains(flags, "superuser") {power}]
		(user): {
			login: !list.Contains(flags, "nologin")
			if len(powers) > 0 {attributes: powers}
		}
	}
}

for user, written in given.users {
	let path = "spec.users.\(user)"
	let flags = [for flag in written {strings.ToLower(flag)}]
	let contradicted = [for flag in flags if list.Contains(flags, "no"+flag) {flag}]
	let remarks = [
		if user != "postgres" && list.Contains(_skippedUsers, user) {"is left out, as Zalando's operator also skips it; choose another name"},
		if _preparedGroups[user] != _|_ {"is a group of a prepared database, and gets no login or flags; use defaultUsers"},
		if _createRoleIsSuperuser && list.Contains(flags, "createrole") && !list.Contains(flags, "superuser") {
			"createrole is left out, as before PostgreSQL 16 it is as good as superuser; add that if it is meant"
		},
		if list.Contains(flags, "noinherit") {"noinherit is left out, as every role inherits; remove it"},
		if strings.Contains(user, ".") {"its Secret is in the cluster's own namespace; for another, declare a PostgresRole there"},
	]
	if len(remarks) > 0 {warnings: (path): strings.Join(remarks, ". Also, ")}
	if len(contradicted) > 0 {refusals: (path): "has both \(contradicted[0]) and no\(contradicted[0])"}
}

// Zalando's operator rotates every 90 days by default, and drops a login 180 days after it made it.
_rotationOf: {
	for user in given.usersWithInPlaceSecretRotation if !list.Contains(given.usersIgnoringSecretRotation, user) {
		(user): {every: "90d", grace: "0s"}
	}
	for user in given.usersWithSecretRotation
	if !list.Contains(given.usersIgnoringSecretRotation, user) && !list.Contains(given.usersWithInPlaceSecretRotation, user) {
		(user): {every: "90d", grace: "89d"}
	}
}

_logins: {for role in _roles if role.secret != _|_ {(role.name): true}}

for field in ["usersWithSecretRotation", "usersWithInPlaceSecretRotation"]
let strangers = [for user in given[field] if _logins[user] == _|_ {user}] if len(strangers) > 0 {
	warnings: "spec.\(field)": "has \(strings.Join(strangers, ", ")), for which there is no login to rotate; for the superuser, set superuserPassword.rotation"
}

_ownedBy: {for database, owner in _ownerOf {(owner): (database): "Owner"}}

// Like that operator, this takes over a role that came with the data.
_roles: [
	for role in (kube.#SortedKeys & {of: {for role, _ in _users {(role): true}, for role, _ in _preparedRoles {(role): true}}}).keys {
		let prepared = [if _preparedRoles[role] != _|_ {_preparedRoles[role]}, {}][0]
		let own = [if _users[role] != _|_ {_users[role]}, prepared][0]
		let levels = {
			if prepared.levels != _|_ for database, level in prepared.levels if [if _ownerOf[database] != _|_ {_ownerOf[database]}, ""][0] != role {(database): level}
			if _ownedBy[role] != _|_ for database, level in _ownedBy[role] {(database): level}
		}
		"name": role
		adopt:  true
		if !own.login {login: false}
		if own.login {secret: {"name": (_secretOf & {user: role}).out, "labels": labels}}
		if own.login && _rotationOf[role] != _|_ {password: rotation: _rotationOf[role]}
		if own.attributes != _|_ {attributes: own.attributes}
		if prepared.memberOf != _|_ {memberOf: prepared.memberOf}
		if prepared.searchPath != _|_ {parameters: search_path: prepared.searchPath}
		if len(levels) > 0 {access: [for each in (kube.#SortedKeys & {of: levels}).keys {database: each, level: levels[each]}]}
	},
]

if len(_roles) > 0 {postgres: roles: _roles}

_usersOfSecret: {for role in _roles if role.secret != _|_ {(role.secret.name): (role.name): true}}

for secret, users in _usersOfSecret if len(users) > 1 {
	refusals: "spec.users": "\(strings.Join((kube.#SortedKeys & {of: users}).keys, " and ")) would share the Secret \(secret); rename one"
}
