#!/bin/bash
# Lists all that is installed, with its licence.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

apt_get autoremove --purge
touch components.tsv
/opt/headwater/bin/python provision/bill_of_materials.py components.tsv >$documents/bill-of-materials.cdx.json
