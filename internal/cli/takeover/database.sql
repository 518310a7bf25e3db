-- This goes on from WITH and collation.Dependent.
versioned AS (SELECT oid FROM pg_collation WHERE CASE WHEN oid = 100
	THEN (SELECT datcollate !~* '^(C|POSIX)($|\.)' OR to_jsonb(d) ->> 'datlocprovider' = 'i' FROM pg_database d WHERE datname = current_database())
	ELSE collversion IS NOT NULL AND collprovider IN ('c', 'i') END),
sorted AS (SELECT DISTINCT relation, is_index FROM dependent WHERE used IN (TABLE versioned))
SELECT json_build_object(
	-- One is in use if anything outside Spilo's schema zmon_utils depends on it. pg_cron is if it has a job.
	'extensions', (SELECT json_agg(json_build_object('name', extname, 'libraries', ARRAY(
		SELECT DISTINCT regexp_replace(probin, '.*/', '') FROM pg_proc p JOIN pg_depend ON (classid, objid, refobjid, deptype) = (p.tableoid, p.oid, e.oid, 'e') WHERE probin <> ''), 'isUsed', CASE
		WHEN extname = 'pg_cron' THEN query_to_xml('SELECT 1 FROM cron.job LIMIT 1', false, true, '')::text <> ''
		ELSE EXISTS (SELECT FROM pg_depend member JOIN pg_depend used ON (used.refclassid, used.refobjid) = (member.classid, member.objid) AND used.deptype = 'n'
			WHERE member.refobjid = e.oid AND member.deptype = 'e' AND (pg_identify_object(used.classid, used.objid, 0)).identity !~ '\mzmon_utils\.'
				AND used.classid NOT IN ('pg_amop'::regclass, 'pg_amproc'::regclass)
				AND NOT EXISTS (SELECT FROM pg_depend own WHERE (own.classid, own.objid) = (used.classid, used.objid) AND own.deptype = 'e')
				AND NOT EXISTS (SELECT FROM pg_rewrite r JOIN pg_depend own ON own.objid = ev_class AND own.deptype = 'e' WHERE r.oid = used.objid)) END) ORDER BY extname) FROM pg_extension e),
	'sorted', (SELECT json_build_object('count', count(*), 'bytes', coalesce(sum(pg_relation_size(relation)), 0)) FROM sorted WHERE is_index),
	'partitioned', ARRAY(SELECT relation::regclass::text FROM sorted WHERE NOT is_index),
	'library', (SELECT max(collversion) FROM pg_collation WHERE collprovider = 'c'))
