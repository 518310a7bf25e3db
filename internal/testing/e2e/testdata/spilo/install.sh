# A stand-in for Spilo and Zalando's PgBouncer: Debian's PostgreSQL and Patroni, under Spilo's user and paths.
set -eu
major=$1
groupadd --gid 103 --non-unique postgres
useradd --uid 101 --non-unique --gid 103 --home-dir /home/postgres --create-home postgres
apt-get update
apt-get install -y --no-install-recommends curl locales openssl patroni pgbouncer "postgresql-$major" "postgresql-$major-cron" "postgresql-plpython3-$major"
localedef -i en_US -f UTF-8 en_US.UTF-8
chmod 1777 /run/postgresql

# Debian lacks these. As with the real ones, each has a function in a library that pgsteady's image has not.
for name in pg_auth_mon pg_stat_kcache set_user home_made; do
	cp "/usr/lib/postgresql/$major/lib/tcn.so" "/usr/lib/postgresql/$major/lib/$name.so"
	echo "default_version = '1'" >"/usr/share/postgresql/$major/extension/$name.control"
	echo "CREATE FUNCTION ${name}_run() RETURNS trigger LANGUAGE C AS '\$libdir/$name', 'triggered_change_notification'" >"/usr/share/postgresql/$major/extension/$name--1.sql"
done
