#!/bin/bash
# Installs the locked `vllm` extra in an environment of its own.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

apt_get install gcc libc6-dev python3.13-dev # Triton compiles a small launcher when the model starts
export TMPDIR=$stage                         # /tmp is in memory, and these wheels are gigabytes
environment_from python/vllm.txt /opt/vllm
pip_in /opt/vllm uninstall --yes pip
