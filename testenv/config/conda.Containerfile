# Stands in for the stage plain of postgres.Containerfile, for a version that no Debian has. BASE is its stage common.
ARG BASE
FROM $BASE
# The context is a conda environment. It keeps its path, which is compiled into its programs.
ARG PREFIX
COPY . $PREFIX
ENV PATH=$PREFIX/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
USER 999
