#!/bin/bash
# Puts the units and the configuration in place, and switches off whatever would run beside them.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

# Not `cp -a`, which would give /etc and /usr the modes of a checkout.
(cd rootfs && find . -type f -printf '%m %P\n') | while read -r mode file; do
    install -D -m "$( ((8#$mode & 8#100)) && echo 0755 || echo 0644)" "rootfs/$file" "/$file"
done
cp -RT docs $documents/manual
cp revision $documents
mkdir -p /var/lib/headwater

systemctl disable nginx postgresql
systemctl mask nginx.service postgresql.service nftables.service apt-daily.timer apt-daily-upgrade.timer
systemctl enable headwater-firewall.service headwater.target ssh.service
