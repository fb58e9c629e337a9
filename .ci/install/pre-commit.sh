# shellcheck shell=bash
python_packages pre-commit
mkdir -p "$SPEXC_CI_CACHE/bin"
ln -sf "$SPEXC_CI_CACHE/venv/bin/pre-commit" "$SPEXC_CI_CACHE/bin/pre-commit"
