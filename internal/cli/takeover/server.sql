SELECT json_build_object(
	'version', current_setting('server_version_num')::int / 10000,
	'bytes', (SELECT sum(pg_database_size(oid)) FROM pg_database),
	'databases', (SELECT json_agg(json_build_object('name', datname, 'locales', ARRAY[datcollate, datctype]::text[]) ORDER BY datname) FROM pg_database WHERE datallowconn),
	'settings', (SELECT json_object_agg(name, setting) FROM pg_settings),
	'configured', (SELECT json_agg(json_build_object('name', lower(f.name), 'value', f.setting, 'isOfSessions', context = 'user') ORDER BY f.name)
		FROM pg_file_settings f JOIN pg_settings s ON lower(s.name) = lower(f.name) WHERE applied AND s.setting <> boot_val),
	'logicalSlots', ARRAY(SELECT slot_name FROM pg_replication_slots WHERE slot_type = 'logical' AND NOT temporary ORDER BY 1),
	'physicalSlots', ARRAY(SELECT slot_name FROM pg_replication_slots WHERE slot_type = 'physical' AND NOT temporary ORDER BY 1),
	'freeSenders', least(current_setting('max_wal_senders')::int - (SELECT count(*) FROM pg_stat_replication),
		current_setting('max_replication_slots')::int - (SELECT count(*) FROM pg_replication_slots)),
	'tablespaces', ARRAY(SELECT spcname FROM pg_tablespace WHERE oid >= 16384 ORDER BY 1),
	'md5', ARRAY(SELECT rolname FROM pg_authid WHERE rolcanlogin AND rolpassword LIKE 'md5%' ORDER BY 1),
	'roles', ARRAY(SELECT rolname FROM pg_roles),
	'superusers', (SELECT json_agg(json_build_object('user', usename, 'address', host(client_addr))) FROM pg_stat_activity JOIN pg_roles r ON r.oid = usesysid
		WHERE rolsuper AND client_addr IS NOT NULL),
	'hba', (SELECT json_agg(json_build_object('type', type, 'databases', database, 'users', user_name, 'address', address, 'method', auth_method,
		'line', split_part(file, E'\n', line_number)) ORDER BY line_number) FROM pg_read_file(current_setting('hba_file')) file, pg_hba_file_rules WHERE error IS NULL))
