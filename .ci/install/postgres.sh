# shellcheck shell=bash
debian_packages postgresql
# Debian keeps the server's programs off the PATH.
mkdir -p "$SPEXC_CI_CACHE/bin"
for program in /usr/lib/postgresql/*/bin/{initdb,postgres}; do ln -sf "$program" "$SPEXC_CI_CACHE/bin/"; done
