# shellcheck shell=bash
debian_packages bubblewrap python3
