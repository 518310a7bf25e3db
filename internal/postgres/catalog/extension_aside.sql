DO $$
DECLARE
	writers xid[];
	planted record;
BEGIN
	-- From here on, nobody adds a routine, an operator or a domain, or swaps two schemas by renaming them.
	LOCK pg_proc, pg_operator, pg_type, pg_namespace IN SHARE ROW EXCLUSIVE MODE;
	-- A transaction does not keep its locks on a catalog, so an earlier one could still commit such a change.
	writers := ARRAY(
		SELECT backend_xid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
		UNION ALL SELECT transaction FROM pg_prepared_xacts WHERE database = current_database());
	WHILE EXISTS (SELECT FROM pg_locks WHERE transactionid = ANY(writers) AND mode = 'ExclusiveLock') LOOP
		IF clock_timestamp() > statement_timestamp() + current_setting('lock_timeout')::interval THEN
			RAISE lock_not_available USING MESSAGE = 'an earlier transaction that writes to the database is still open';
		END IF;
		PERFORM pg_sleep(0.02);
	END LOOP;
	-- Each is looked up anew, since a type in its signature can be renamed meanwhile. So could an extension's schema, until now.
	LOOP
		SELECT kind, signature, 'pgsteady_aside_' || n.oid AS aside INTO planted
		FROM (SELECT 'ROUTINE', oid::regprocedure::text, pronamespace, proowner FROM pg_proc
		      UNION ALL SELECT 'OPERATOR', oid::regoperator::text, oprnamespace, oprowner FROM pg_operator
		      UNION ALL SELECT 'DOMAIN', oid::regtype::text, typnamespace, typowner FROM pg_type WHERE typtype = 'd') o (kind, signature, schema, owner)
		JOIN pg_namespace n ON n.oid = o.schema JOIN pg_roles r ON r.oid = o.owner
		WHERE NOT rolsuper AND (nspname = current_setting('pgsteady.schema') OR n.oid IN (
			SELECT extnamespace FROM pg_extension WHERE extname = ANY(current_setting('pgsteady.extensions')::text[]))) LIMIT 1;
		EXIT WHEN NOT FOUND;
		IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = planted.aside AND pg_get_userbyid(nspowner) = session_user) THEN
			EXECUTE format('CREATE SCHEMA %I', planted.aside);
		END IF;
		EXECUTE format('ALTER %s %s SET SCHEMA %I', planted.kind, planted.signature, planted.aside);
	END LOOP;
END $$
