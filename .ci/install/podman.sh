# shellcheck shell=bash
debian_packages podman
