#!/bin/bash
# Installs Headwater's wheel and its locked dependencies, owned by root.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

environment_from python/headwater.txt /opt/headwater
pip_in /opt/headwater install --no-index --no-deps python/headwater-*.whl
pip_in /opt/headwater check
pip_in /opt/headwater uninstall --yes pip
/opt/headwater/bin/headwater --version
