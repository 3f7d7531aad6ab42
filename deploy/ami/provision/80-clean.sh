#!/bin/bash
# Removes every trace of the build, and all that must differ between instances.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

apt_get clean
cloud-init clean --logs --seed --machine-id
rm -rf /usr/sbin/policy-rc.d /etc/apt/apt.conf.d/90snapshot /var/lib/apt/lists/* /var/cache/debconf/*-old \
    /etc/ssh/ssh_host_* /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem \
    /var/lib/dkms/mok.* /var/lib/systemd/{random-seed,credential.secret} /var/lib/dbus/machine-id \
    /var/lib/amazon/ssm/* /var/log/journal/* /var/log/wtmp.db /etc/netplan/50-cloud-init.yaml \
    {/root,/home/*}/{.ssh,.aws,.cache,.bash_history,.python_history,.lesshst,.nv}
find /etc/ssl/certs -xtype l -delete
find /var/log -type f -exec truncate --size=0 {} +
usermod --password '*' root
