# shellcheck shell=bash
# What every step begins with. Each runs as root, from the folder that deploy/ami/stage made.
set -euo pipefail
umask 022
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
stage=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # the steps use it
documents=/usr/share/doc/headwater
cd "$stage"

apt_get() { apt-get --quiet=2 --yes --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@"; }

download() { # URL SHA256 FILE
    curl --fail --silent --show-error --location --proto '=https' --retry 3 --output "$3" "$1"
    sha256sum --check --strict <<<"$2  $3"
}

environment_from() { # REQUIREMENTS FOLDER: wheels only, each by the hash in uv.lock.
    python3.13 -m venv --clear "$2"
    pip_in "$2" install --require-hashes --only-binary :all: --no-deps --requirement "$1"
}

pip_in() { "$1/bin/python" -m pip --quiet --no-cache-dir --disable-pip-version-check "${@:2}"; }

list_component() { # TYPE NAME VERSION LICENCE SHA256: for the bill of materials, of what no package manager knows
    (IFS=$'\t' && echo "$*") >>"$stage/components.tsv"
}
