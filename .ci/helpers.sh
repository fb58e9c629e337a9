# shellcheck shell=bash

# Downloads are kept here between runs.
export SPEXC_CI_CACHE="${SPEXC_CI_CACHE:-$HOME/.cache/spexc-ci}"
mkdir -p "$SPEXC_CI_CACHE"

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

debian_packages() {
  dpkg-query --status "$@" >/dev/null 2>&1 && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# conda_programs SPEC PROGRAM...: puts only the named programs on PATH, since a package brings compilers and more.
conda_programs() {
  local spec="$1" prefix="$SPEXC_CI_CACHE/conda/$2"
  shift
  [ -x "$prefix/bin/$1" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$spec"
  mkdir -p "$SPEXC_CI_CACHE/bin"
  for program in "$@"; do ln -sf "$prefix/bin/$program" "$SPEXC_CI_CACHE/bin/$program"; done
}

python_packages() {
  debian_packages python3-venv
  [ -d "$SPEXC_CI_CACHE/venv" ] || python3 -m venv "$SPEXC_CI_CACHE/venv"
  "$SPEXC_CI_CACHE/venv/bin/pip" install -q --disable-pip-version-check "$@"
}

export PATH="$SPEXC_CI_CACHE/bin:$PATH"
