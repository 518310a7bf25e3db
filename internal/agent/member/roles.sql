-- pgsteady's own roles have no password: they log in by certificate, or through the socket.
DO $$
DECLARE name text;
BEGIN
	FOREACH name IN ARRAY ARRAY['pgsteady', 'pgsteady_replication', 'pgsteady_pooler', 'pgsteady_monitor'] LOOP
		IF pg_catalog.to_regrole(name) IS NULL THEN EXECUTE pg_catalog.format('CREATE ROLE %I', name); END IF;
	END LOOP;
END $$;
ALTER ROLE pgsteady LOGIN SUPERUSER;
-- The functions are what pg_rewind needs.
ALTER ROLE pgsteady_replication LOGIN REPLICATION;
-- Patroni rewinds only from a server whose sessions may write, which those of one with a full disk may not.
ALTER ROLE pgsteady_replication SET default_transaction_read_only = off;
GRANT EXECUTE ON FUNCTION pg_ls_dir(text, boolean, boolean), pg_stat_file(text, boolean),
	pg_read_binary_file(text), pg_read_binary_file(text, bigint, bigint, boolean) TO pgsteady_replication;
-- Neither of these may run what somebody has put into the schema public.
ALTER ROLE pgsteady_monitor LOGIN NOSUPERUSER;
ALTER ROLE pgsteady_monitor SET search_path = pg_catalog;
GRANT pg_monitor TO pgsteady_monitor;
ALTER ROLE pgsteady_pooler LOGIN NOSUPERUSER;
ALTER ROLE pgsteady_pooler SET search_path = pg_catalog;
GRANT CONNECT ON DATABASE postgres TO pgsteady_replication, pgsteady_pooler, pgsteady_monitor;
-- PgBouncer looks each login up here, whichever database it is for.
CREATE SCHEMA IF NOT EXISTS pgsteady;
ALTER SCHEMA pgsteady OWNER TO pgsteady;
DROP FUNCTION IF EXISTS pgsteady.pooler_login(text);
CREATE FUNCTION pgsteady.pooler_login(login text) RETURNS TABLE (name text, verifier text)
	LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
	SELECT rolname::text, rolpassword FROM pg_authid
	WHERE rolname = login AND rolcanlogin AND NOT rolsuper AND rolpassword IS NOT NULL
		AND (rolvaliduntil IS NULL OR rolvaliduntil > now())
$$;
REVOKE ALL ON FUNCTION pgsteady.pooler_login(text) FROM PUBLIC;
GRANT USAGE ON SCHEMA pgsteady TO pgsteady_pooler;
GRANT EXECUTE ON FUNCTION pgsteady.pooler_login(text) TO pgsteady_pooler
