# Debian 13, which can also install what only Debian 12 has: PostgreSQL 15.
ARG BASE
FROM $BASE
RUN sed 's/trixie/bookworm/g' /etc/apt/sources.list.d/*debian.sources >/etc/apt/sources.list.d/bookworm.sources
