-- One of each kind of object that Spilo adds to a new cluster.
CREATE ROLE admin CREATEDB;
CREATE ROLE cron_admin ROLE admin;
CREATE ROLE zalandos;
CREATE ROLE robot_zmon;
CREATE EXTENSION pg_auth_mon;
CREATE EXTENSION pg_cron;
CREATE FUNCTION cron.schedule_in_database(text, text, text) RETURNS bigint LANGUAGE sql AS 'SELECT cron.schedule($1, $3)';
CREATE EXTENSION file_fdw;
CREATE SERVER pglog FOREIGN DATA WRAPPER file_fdw;
CREATE TABLE postgres_log (message text);
CREATE FOREIGN TABLE postgres_log_1 () INHERITS (postgres_log) SERVER pglog OPTIONS (filename '../pg_log/postgresql-1.csv', format 'csv');
CREATE VIEW failed_authentication_1 AS TABLE postgres_log_1;
CREATE EXTENSION plpython3u;
CREATE SCHEMA zmon_utils;
CREATE FUNCTION zmon_utils.load() RETURNS text LANGUAGE plpython3u AS 'return open("/proc/loadavg").read()';
CREATE EXTENSION set_user;
\connect template1
CREATE EXTENSION pg_stat_statements;
CREATE EXTENSION pg_stat_kcache;
CREATE EXTENSION set_user;
CREATE SCHEMA metric_helpers;
CREATE FUNCTION metric_helpers.statements() RETURNS SETOF public.pg_stat_statements LANGUAGE sql AS 'TABLE public.pg_stat_statements';
