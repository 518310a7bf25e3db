-- The login with which postgres takes turns in a rotation. What its sessions make belongs to postgres.
DO $$ BEGIN
	IF pg_catalog.to_regrole('pgsteady_superuser') IS NULL THEN CREATE ROLE pgsteady_superuser; END IF;
END $$;
ALTER ROLE pgsteady_superuser NOLOGIN SUPERUSER;
ALTER ROLE pgsteady_superuser SET role = postgres
