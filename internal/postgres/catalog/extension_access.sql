-- The statements that are yet to give the role $2 the use of the extensions $1. $3 is true if it is privileged.
WITH member AS (
	SELECT extname::text, extconfig, classid, objid FROM pg_extension e
	JOIN pg_depend ON refclassid = e.tableoid AND refobjid = e.oid AND deptype = 'e' WHERE extname = ANY($1::text[])
), owner AS (SELECT oid, quote_ident(rolname) AS name FROM pg_roles WHERE rolname = $2::text::name)
SELECT extname, statement FROM member, owner, LATERAL (
	-- Tables of configuration, such as spatial_ref_sys. TRIGGER would run the owner's code for a superuser who writes to one.
	-- pg_cron checks who a job runs as only in its functions.
	SELECT format('GRANT %s ON %s TO %s', array_to_string(wanted, ', '), c.oid::regclass, owner.name)
	FROM pg_class c, LATERAL (SELECT CASE
		WHEN relkind = 'S' AND extname <> 'pg_cron' THEN ARRAY['SELECT', 'UPDATE']
		WHEN c.oid = ANY(extconfig) AND extname <> 'pg_cron' THEN ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']
		WHEN relkind = 'v' THEN ARRAY['SELECT'] END) w (wanted)
	WHERE classid = c.tableoid AND objid = c.oid AND extname <> 'timescaledb'
		AND EXISTS (SELECT FROM unnest(wanted) privilege WHERE NOT has_table_privilege(owner.oid, c.oid, privilege))
	UNION ALL
	-- pg_cron's functions run queries as a superuser, with the path of whoever calls them.
	SELECT format('ALTER FUNCTION %s SET search_path = pg_catalog, pg_temp', p.oid::regprocedure) FROM pg_proc p
	WHERE classid = p.tableoid AND objid = p.oid AND extname = 'pg_cron' AND proconfig IS NULL
	UNION ALL
	SELECT format('GRANT USAGE ON SCHEMA %I TO %s', nspname, owner.name) FROM pg_namespace n
	WHERE classid = n.tableoid AND objid = n.oid AND extname = 'pg_cron' AND NOT has_schema_privilege(owner.oid, n.oid, 'USAGE')
	UNION ALL
	SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s', p.oid::regprocedure, owner.name) FROM pg_proc p
	WHERE classid = p.tableoid AND objid = p.oid AND extname = 'pg_cron' AND proname IN ('alter_job', 'schedule_in_database')
		AND NOT has_function_privilege(owner.oid, p.oid, 'EXECUTE')
	UNION ALL
	-- pg_repack makes its tables in its schema, and its trigger writes to them as the function's owner, who therefore must be no superuser.
	-- A dump keeps neither owner, whereas it would keep a grant of CREATE. With that schema, a role can give a table any bytes.
	SELECT format('ALTER FUNCTION %s OWNER TO %s', p.oid::regprocedure, owner.name) FROM pg_proc p
	WHERE classid = p.tableoid AND objid = p.oid AND extname = 'pg_repack' AND prosecdef AND proowner <> owner.oid
	UNION ALL
	SELECT format('ALTER SCHEMA %I OWNER TO %s', nspname, owner.name) FROM pg_namespace n
	WHERE classid = n.tableoid AND objid = n.oid AND extname = 'pg_repack' AND $3 AND nspowner <> owner.oid
) missing (statement) ORDER BY 1, 2
