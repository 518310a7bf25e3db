# PostgreSQL with Patroni, pgBackRest, PgBouncer and the exporter. BASE must be Debian 13.
ARG BASE=debian:trixie-slim
FROM $BASE

# This layer is the same for every major version, so a node holds it once.
#
# LLVM is about a third of a full installation. Without llvmjit.so, PostgreSQL
# runs every query uncompiled, whatever `jit` says.
# libnss-wrapper can give a passwd entry to an arbitrary uid, which initdb needs.
RUN set -eu; \
    export DEBIAN_FRONTEND=noninteractive; \
    groupadd --system --gid 999 postgres; \
    useradd --system --uid 999 --gid 999 --home-dir /var/lib/postgresql --create-home --shell /bin/bash postgres; \
    printf 'path-exclude=%s\n' \
        '/usr/share/doc/*' '/usr/share/man/*' '/usr/share/locale/*/*' \
        '/usr/lib/postgresql/*/lib/llvmjit*' '/usr/lib/postgresql/*/lib/bitcode/*' \
        '/usr/lib/*/libLLVM*' '/usr/lib/llvm-*/lib/libLLVM*' '/usr/lib/*/libz3.so*' \
        >/etc/dpkg/dpkg.cfg.d/pgsteady; \
    echo 'path-include=/usr/share/doc/*/copyright' >>/etc/dpkg/dpkg.cfg.d/pgsteady; \
    mkdir -p /etc/postgresql-common/createcluster.d; \
    echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/pgsteady.conf; \
    apt-get update; \
    apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        ca-certificates libnss-wrapper locales patroni pgbackrest pgbouncer postgresql-common \
        prometheus-postgres-exporter; \
    echo 'en_US.UTF-8 UTF-8' >>/etc/locale.gen; \
    locale-gen; \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem

# Debian 13 has 17, Debian 12 has 15, and PostgreSQL's own repository has the rest.
ARG PG_MAJOR=17
RUN set -eu; \
    export DEBIAN_FRONTEND=noninteractive; \
    case "$PG_MAJOR" in \
    17) ;; \
    15) sed 's/trixie/bookworm/g' /etc/apt/sources.list.d/*debian.sources >/etc/apt/sources.list.d/bookworm.sources ;; \
    14 | 16 | 18) /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y ;; \
    *) echo "PG_MAJOR must be from 14 to 18, not $PG_MAJOR" >&2; exit 1 ;; \
    esac; \
    apt-get update; \
    apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "postgresql-$PG_MAJOR"; \
    apt-get clean; \
    rm -rf /var/lib/apt/lists/*; \
    test -z "$(pg_lsclusters --no-header)"

ENV PATH=/usr/lib/postgresql/$PG_MAJOR/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    PG_MAJOR=$PG_MAJOR \
    LANG=C.UTF-8
USER 999
