#!/bin/bash
# Builds NVIDIA's data centre driver for the running kernel. Debian's own is too old for CUDA 13.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

installer=NVIDIA-Linux-x86_64-$NVIDIA_DRIVER_VERSION.run
download "https://us.download.nvidia.com/tesla/$NVIDIA_DRIVER_VERSION/$installer" "$NVIDIA_DRIVER_SHA256" "$installer"

# The headers' meta-package lets DKMS build the modules again when the kernel is patched.
apt_get install build-essential dkms kmod "linux-headers-$(uname -r)" "linux-headers-$(uname -r | cut -d- -f2-)"
echo "blacklist nouveau" >/etc/modprobe.d/headwater-nouveau.conf
TMPDIR=$stage sh "$installer" --silent --dkms --kernel-module-type=open --no-drm --no-opengl-files
chmod u-s /usr/bin/nvidia-modprobe # headwater-gpu.service runs it as root
nvidia-smi

list_component device-driver nvidia-driver "$NVIDIA_DRIVER_VERSION" "NVIDIA Driver License Agreement" \
    "$NVIDIA_DRIVER_SHA256"
