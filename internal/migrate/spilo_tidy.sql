-- Spilo makes these anew at each promotion. What a user's object depends on stays.
DO $$
DECLARE statement text;
BEGIN
	FOR statement IN SELECT text FROM (
		SELECT 1, 'DROP SCHEMA zmon_utils CASCADE' FROM pg_namespace WHERE nspname = 'zmon_utils' AND current_database() = 'postgres'
		UNION ALL SELECT CASE WHEN relkind = 'r' THEN 5 WHEN relkind = 'f' THEN 4 WHEN relname ~ '^postgres_log' THEN 3 ELSE 2 END,
			format('DROP %s %s', CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END, oid::regclass)
		FROM pg_class WHERE relnamespace = to_regnamespace('public') AND relname ~ '^(postgres_log|failed_authentication)(_[0-7](_[0-9]{2})?)?$'
			AND relkind IN ('r', 'f', 'v') AND current_database() = 'postgres' AND EXISTS (SELECT FROM pg_foreign_server WHERE srvname = 'pglog')
		UNION ALL SELECT 6, 'DROP SERVER pglog' FROM pg_foreign_server WHERE srvname = 'pglog' AND current_database() = 'postgres'
		UNION ALL SELECT 7, CASE WHEN extname = 'pg_cron' THEN
			'DO $cron$ BEGIN IF NOT EXISTS (SELECT FROM cron.job) THEN DROP FUNCTION IF EXISTS cron.schedule_in_database(text, text, text); DROP EXTENSION pg_cron; END IF; END $cron$'
			ELSE format('DROP EXTENSION %I', extname) END
		FROM pg_extension WHERE extname = ANY ('{LEFTOVERS}') AND (extname NOT IN (SELECT name FROM pg_available_extensions)
			OR extname = 'pg_cron' AND current_setting('shared_preload_libraries') !~ 'pg_cron')
	) statements (turn, text) ORDER BY turn, text LOOP
		BEGIN
			EXECUTE statement;
		EXCEPTION WHEN dependent_objects_still_exist THEN
			RAISE LOG 'an object of yours keeps this from running: %', statement;
		END;
	END LOOP;
END $$
