# shellcheck shell=bash
debian_packages chromium fonts-dejavu-core
