DO $$
DECLARE
	aside record;
	moved text;
BEGIN
	FOR aside IN
		SELECT a.oid, a.nspname, home.nspname AS home FROM pg_namespace a JOIN pg_namespace home ON a.nspname = 'pgsteady_aside_' || home.oid
		WHERE pg_get_userbyid(a.nspowner) = session_user
	LOOP
		FOR moved IN
			SELECT 'ROUTINE ' || oid::regprocedure FROM pg_proc WHERE pronamespace = aside.oid
			UNION ALL SELECT 'OPERATOR ' || oid::regoperator FROM pg_operator WHERE oprnamespace = aside.oid
			UNION ALL SELECT 'DOMAIN ' || oid::regtype FROM pg_type WHERE typnamespace = aside.oid AND typtype = 'd' ORDER BY 1 DESC
		LOOP
			EXECUTE format('ALTER %s SET SCHEMA %I', moved, aside.home);
		END LOOP;
		EXECUTE format('DROP SCHEMA %I', aside.nspname);
	END LOOP;
END $$
