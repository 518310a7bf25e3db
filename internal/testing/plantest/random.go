package plantest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Drawer draws the lines of clusters' specs. It does not say which are mistakes: only the operator may judge that.
type Drawer struct {
	*rand.Rand

	// WithServers adds what only real members can refuse, and leaves out what would restart them.
	WithServers bool
	// Class is a storage class that exists.
	Class string
}

// of mostly takes one of the usual choices, so that about a third of all specs work.
func (d Drawer) of(usual []string, others ...string) string {
	if d.IntN(13) == 0 {
		usual = others
	}
	return usual[d.IntN(len(usual))]
}

// Spec draws one.
func (d Drawer) Spec() []string {
	one := func(choices ...string) []string { return choices }
	parameters := []string{
		d.of(one("work_mem", "Work_Mem", "temp_buffers"), "work_men", "temp_bufers", "vacuum_defer_cleanup_age") + ": " +
			d.of(one(fmt.Sprint(1+d.IntN(64), "MB"), fmt.Sprint(1024+d.IntN(9000)), "0.5GB"), "8Mi", "8mb", "1", "-4MB", "lots", "5s"),
		"log_statement: " + d.of(one("ddl", "MOD", "none"), "dml", "true", "al"),
		"checkpoint_completion_target: " + d.of(one(fmt.Sprintf("%.2f", d.Float64())), "1.01", "90%"),
	}
	spec := []string{"hba: [" + d.of(one("hostssl all all all scram-sha-256", "hostssl all all 10.0.0.0/8 md5"), "hostssl all all all scram", "host all all 10.0.0.0/33 md5") + "]"}
	if d.WithServers {
		parameters = append(parameters, d.of(one("app.tenant: a", "session_preload_libraries: auto_explain"), "no_such_parameter: 1", "shared_preload_libraries: absent", "io_workers: 2"))
		return append(spec, "parameters: {"+strings.Join(parameters, ", ")+"}",
			"replication: {synchronous: "+d.of(one("0", "1"), "2")+"}",
			"databases: [{name: orders, extensions: [{name: "+d.of(one("pg_trgm", "hstore", "earthdistance"), "absent", "pg_trigm")+"}]}]",
			"roles: [{name: app, access: [{level: Read, database: "+d.of(one("orders"), "order")+"}], parameters: {"+
				d.of(one("statement_timeout: 5s", "work_mem: 1MB"), "statement_timeout: 5 sec", "max_connections: 30", "lock_timout: 1s")+"}}]")
	}
	parameters = append(parameters, "shared_buffers: "+d.of(one("64MB", "16384"), "1GB", "4GB"), "max_connections: "+d.of(one("25", "200"), "10"))
	return append(spec, "parameters: {"+strings.Join(parameters, ", ")+"}",
		fmt.Sprint("instances: ", 1+d.IntN(3)), "replication: {synchronous: "+d.of(one("0", "1"), "2", "3")+"}",
		"resources: {requests: {memory: "+d.of(one("256Mi", "512M"), "512m", "3Gi")+"}, limits: {memory: "+d.of(one("1Gi", "2Gi"), "128Mi")+"}}",
		"storage: {size: 1Gi"+d.of(one("", ", storageClassName: "+d.Class), ", storageClassName: absent")+"}",
		d.of(one("monitoring: {}", "backup: {repository: {s3: {bucket: backups}}, schedule: {full: '@daily'}}"),
			"backup: {repository: {s3: {bucket: backups}}, schedule: {full: daily}}", "backup: {repository: {s3: {bucket: backups, secretName: absent}}}",
			"tls: {secretName: absent}", "source: {backup: {cluster: absent}}", "pooler: {parameters: {no_such_setting: 1}}",
			"podTemplate: {spec: {dnsPolicy: Sometimes}}"))
}
