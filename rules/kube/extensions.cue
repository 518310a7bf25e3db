package kube

// What the extended image adds. A test keeps this in agreement with internal/postgres/extensions.
ExtendedExtensions: [
	"vector", "pg_cron", "pgaudit", "pg_partman", "pg_repack", "timescaledb", "wal2json",
	"postgis", "postgis_raster", "postgis_sfcgal", "postgis_tiger_geocoder", "postgis_topology", "address_standardizer", "address_standardizer_data_us",
]
