package catalog_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsteady/pgsteady/internal/postgres/catalog"
	"github.com/pgsteady/pgsteady/internal/testing/pgtest"
	"github.com/pgsteady/pgsteady/testenv"
)

func TestLab(t *testing.T) {
	major, _ := strconv.Atoi(os.Getenv("PG_MAJOR"))
	server, err := testenv.StartPostgres(t.Context(), major, "--shared_preload_libraries=timescaledb,pg_cron,pgaudit", "--cron.database_name=t1_db", "--cron.use_background_workers=on", "--max_worker_processes=32", "--timescaledb.telemetry_level=off", "--output_plugin_libraries=pgoutput, test_decoding, wal2json", "--log_statement=none")
	require.NoError(t, err)
	defer server.Stop()
	defer func() { out, _ := exec.Command("sh", "-c", "grep -v 'does not exist\\|exited with\\|PostgreSQL' "+server.LogPath+" | cut -c1-250| tail -40").CombinedOutput(); t.Log(string(out)) }()
	n := newTenant(t, pgtest.On(t, server, major, true))
	db := n.database("@db")
	names := []string{"vector", "postgis", "pg_cron", "pgaudit", "pg_partman", "pg_repack", "timescaledb", "wal2json", "postgis_topology", "postgis_raster"}
	db.Supply = catalog.Supply{Cluster: theCluster, Allowed: names, Ready: names}
	n.ensureDatabase(db)
	n.ensureRole(n.login("@app", catalog.Owner, "@db"))
	n.ensureRole(n.login("@reader", catalog.Read, "@db"))
	app := n.Login("@app", "@db").Exec("CREATE FUNCTION mine() RETURNS int RETURN 1")
	for _, name := range names {
		db.Extensions = append(db.Extensions, catalog.Extension{Name: name})
	}
	changes, err := n.tryDatabase(db)
	for _, c := range changes {
		if c.Action != catalog.Bookkeeping {
			t.Log(c.SQL)
		}
	}
	require.NoError(t, err)
	changes, err = n.tryDatabase(db)
	require.NoError(t, err)
	for _, c := range changes {
		t.Log("SECOND", c.SQL)
	}
	require.Empty(t, n.ensureDatabase(db))
	app = n.Login("@app", "@db").Exec(
		"CREATE TABLE items (id int PRIMARY KEY, v vector(3), g geometry(Point, 4326))", "INSERT INTO items VALUES (1, '[1,2,3]', 'SRID=4326;POINT(1 2)')",
		"CREATE INDEX ON items USING hnsw (v vector_l2_ops)",
		"INSERT INTO spatial_ref_sys SELECT 990001, 'mine', 1, srtext, proj4text FROM spatial_ref_sys WHERE srid = 3857", "SELECT ST_Transform(g, 990001) FROM items",
		"CREATE TABLE ticks (who text)", "SELECT cron.schedule('tick', '1 seconds', 'INSERT INTO ticks SELECT current_user')",
		"CREATE TABLE events (id int NOT NULL) PARTITION BY RANGE (id)", "SELECT partman.create_parent('public.events', 'id', '10')", "UPDATE partman.part_config SET premake = 6", "INSERT INTO events VALUES (35)", "CALL partman.run_maintenance_proc()",
		"CREATE TABLE readings (at timestamptz NOT NULL, n int)", "SELECT create_hypertable('readings', 'at')", "INSERT INTO readings VALUES (now(), 1)",
		"SELECT topology.CreateTopology('topo', 4326)",
	)
	out, err := exec.Command(server.BinDir+"/pg_repack", "--no-superuser-check", "--table=items", "--dbname="+n.URI(n.Name("@app"), pgtest.Password, n.Name("@db"))).CombinedOutput()
	t.Log(string(out), err)
	app.Exec("SELECT pg_sleep(3)")
	t.Log(app.Query("SELECT who FROM ticks"), app.Query("SELECT status || return_message FROM cron.job_run_details"), app.Query("SELECT jobname FROM cron.job"))
	app.Exec("SELECT cron.alter_job(1, active := false)")
	t.Log(app.Try("SELECT cron.alter_job(1, username := 'postgres')"), app.Try("UPDATE cron.job SET username = 'postgres'"))
	t.Log(n.Login("@reader", "@db").Query("SELECT count(*)::text FROM readings"))
	t.Log("AFTER USE", n.ensureDatabase(db).Summary())
	t.Log(n.Query("@db", "SELECT pg_create_logical_replication_slot('x', 'wal2json', true)::text"))
	t.Log(n.Query("@db", "SELECT p.oid::regprocedure::text FROM pg_proc p JOIN pg_roles r ON r.oid = proowner WHERE prosecdef AND rolsuper"))
	n.Exec("@db", "UPDATE pg_extension SET extversion = '1.0' WHERE extname IN ('pg_repack', 'pgaudit')", "UPDATE pg_extension SET extversion = '3.5.1' WHERE extname = 'postgis'")
	changes, err = n.tryDatabase(db)
	t.Log(changes.Summary(), err)
	app.Exec("SELECT mine()")
	if os.Getenv("KEEP") != "" {
		exec.Command("sh", "-c", os.Getenv("KEEP")).Run()
	}
	n.succeeds(n.dropRole("@app"))
	n.succeeds(n.dropDatabase("@db"))
}
