# shellcheck shell=bash
# The shared storage.

configure_storage() { :; }
