#!/bin/bash
# Brings Debian 13 up to date, and installs the users and the packages.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

grep -qx VERSION_CODENAME=trixie /etc/os-release || {
    echo "The source image must be Debian 13." >&2
    exit 1
}
if [[ -d /run/cloud-init ]]; then cloud-init status --wait || (($? == 2)); fi # 2: done, with warnings

# No package starts its daemon during the build.
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
if [[ ${DEBIAN_SNAPSHOT-} ]]; then
    echo "APT::Snapshot \"$DEBIAN_SNAPSHOT\";" >/etc/apt/apt.conf.d/90snapshot
fi

# Before any package can choose its own number for a user.
install -D -m 0644 {rootfs,}/usr/lib/sysusers.d/headwater.conf
systemd-sysusers headwater.conf

apt_get update --error-on=any
apt_get -o Dpkg::Options::=--force-confold full-upgrade
apt_get install postgresql-common
sed -i 's/^# *create_main_cluster.*/create_main_cluster = false/' /etc/postgresql-common/createcluster.conf
apt_get install amazon-ec2-utils ca-certificates cloud-init curl e2fsprogs nftables nginx openjdk-21-jre-headless \
    openssh-server openssl postgresql-17 python3.13 python3.13-venv sudo udev
apt_get purge '?exact-name(unattended-upgrades)'
