package takeover

import (
	"slices"
	"strings"

	v1 "github.com/pgsteady/pgsteady/api/v1"
)

func (r *Report) examineLogins(s server) {
	for _, login := range [][2]string{{"replication", r.replicationUser}, {"postgres", "postgres"}} {
		if !admits(s.HBA, login[0], login[1]) {
			r.block("its pg_hba does not admit %q with a password; add: hostssl %s %s all md5", login[1], login[0], login[1])
		}
	}
	r.keepHBA(s.HBA)
	if at := slices.Index(s.MD5, "postgres"); at >= 0 {
		s.MD5, r.Differs = slices.Delete(s.MD5, at, at+1), append(r.Differs, "postgres keeps its password, but logs in by SCRAM in place of md5")
	}
	add(&r.Carries, "the md5 hashes of these logins", s.MD5)
	var pooled []string
	for _, session := range s.Superusers {
		if slices.Contains(r.poolerAddresses, session.Address) {
			pooled = append(pooled, session.User)
		}
	}
	add(&r.Blocks, "no superuser can log in through the new pooler, so have these connect directly, or take that attribute from them", pooled)
}

// keepHBA takes the lines in force, to which an operator's configuration and its image add.
func (r *Report) keepHBA(hba []hbaRule) {
	var lines, left []string
	for _, rule := range hba {
		switch line := strings.TrimSpace(rule.Line); {
		case rule.Type == "local":
		case rule.Method == "pam":
			left = append(left, line)
		default:
			lines = append(lines, line)
		}
	}
	r.resource.Spec.HBA = lines
	add(&r.Differs, "there is no login through PAM, so give the people of these lines roles with passwords", left)
}

// admits goes by the first line that may match a pod. Which network the pods are in is not known.
func admits(hba []hbaRule, database, user string) bool {
	for _, rule := range hba {
		isForIt := slices.Contains(rule.Databases, database) || database != "replication" && slices.Contains(rule.Databases, "all")
		isRemote := (rule.Type == "host" || rule.Type == "hostssl") && rule.Address != "127.0.0.1" && rule.Address != "::1"
		if isForIt && isRemote && (slices.Contains(rule.Users, user) || slices.Contains(rule.Users, "all")) {
			return slices.Contains([]string{"md5", "scram-sha-256", "password", "trust"}, rule.Method)
		}
	}
	return false
}

// keepRoles has the manifest name the roles and their Secrets, and change none of their rights.
func (r *Report) keepRoles() {
	var unrotated []string
	for at := range r.resource.Spec.Roles {
		role := &r.resource.Spec.Roles[at]
		role.KeepManualChanges, role.Access, role.MemberOf, role.Parameters = true, nil, nil, nil
		if role.Password != nil && role.Password.Rotation != nil && role.Password.Rotation.Grace != "0s" {
			role.Password, unrotated = nil, append(unrotated, string(role.Name))
		}
	}
	add(&r.Differs, "these are not rotated, since a second login would lack their rights, until you replace keepManualChanges by access", unrotated)
}

// keepDatabases gives each groups that do not exist yet, so that nobody gains a right. Its owner joins the first.
func (r *Report) keepDatabases(s server) {
	for at := range r.resource.Spec.Databases {
		declared := &r.resource.Spec.Databases[at]
		if !slices.ContainsFunc(s.Databases, func(d database) bool { return d.Name == string(declared.Name) }) {
			continue
		}
		unused := func(suffix v1.SQLName) (chosen v1.SQLName) {
			for name := declared.Name + suffix; slices.Contains(s.Roles, string(name)); chosen = name {
				name += "s"
			}
			return chosen
		}
		declared.KeepManualChanges, declared.Schemas = true, nil
		declared.Owner, declared.Writer, declared.Reader = unused("_owner"), unused("_writer"), unused("_reader")
	}
}
