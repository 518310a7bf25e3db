# PostgreSQL 14 to 18 with Patroni, pgBackRest, PgBouncer and the exporter, for any architecture that
# PostgreSQL's apt repository has. Build the target plain or extended. BASE must be Debian.
ARG BASE=debian:trixie-slim

# This layer is the same for every major version, so a node holds it once.
FROM $BASE AS common
ARG DEBIAN_FRONTEND=noninteractive
# With "no", every package comes from the sources that BASE has.
ARG POSTGRESQL_ORG=yes
# libnss-wrapper can give a passwd entry to an arbitrary uid, which initdb needs.
# A database does not open without its locale, and one from elsewhere may have any.
RUN set -eu; \
    groupadd --system --gid 999 postgres; \
    useradd --system --uid 999 --gid 999 --home-dir /var/lib/postgresql --create-home --shell /bin/bash postgres; \
    printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/doc/*' 'path-include=/usr/share/doc/*/copyright' \
        'path-exclude=/usr/share/man/*' 'path-exclude=/usr/share/locale/*/*' >/etc/dpkg/dpkg.cfg.d/pgsteady; \
    printf '%s\n' 'APT::Install-Recommends "false";' 'APT::Update::Error-Mode "any";' >/etc/apt/apt.conf.d/pgsteady.conf; \
    mkdir -p /etc/postgresql-common/createcluster.d; \
    echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/pgsteady.conf; \
    apt-get update; \
    apt-get install -y ca-certificates postgresql-common; \
    if [ "$POSTGRESQL_ORG" = yes ]; then /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y; apt-get update; fi; \
    apt-get install -y libnss-wrapper locales-all patroni pgbackrest pgbouncer prometheus-postgres-exporter; \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem
ENV LANG=C.UTF-8

FROM common AS plain
ARG DEBIAN_FRONTEND=noninteractive
ARG PG_MAJOR=18
# The compiler for JIT is a package of its own since 18. Before, the server's provides that name.
RUN set -eu; \
    case "$PG_MAJOR" in 1[4-8]) ;; *) echo "PG_MAJOR must be from 14 to 18, not $PG_MAJOR" >&2; exit 1 ;; esac; \
    apt-get update; \
    apt-get install -y "postgresql-$PG_MAJOR" "postgresql-$PG_MAJOR-jit-llvm"; \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem; \
    test -z "$(pg_lsclusters --no-header)"
ENV PATH=/usr/lib/postgresql/$PG_MAJOR/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    PG_MAJOR=$PG_MAJOR
USER 999

FROM plain AS extended
ARG DEBIAN_FRONTEND=noninteractive
USER 0
# A cluster moves between the two images, so they must sort text alike. The timescaledb package is the Apache edition.
RUN set -eu; \
    apt-mark hold libc6 locales-all; \
    apt-get update; \
    apt-get install -y $(printf "postgresql-$PG_MAJOR-%s " cron partman pgaudit pgvector postgis-3 repack timescaledb wal2json); \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/*
USER 999
