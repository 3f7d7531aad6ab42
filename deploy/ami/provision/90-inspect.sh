#!/bin/bash
# Fails the build if a key, password or login is left in the image. It names each, and prints none.
#
#   90-inspect.sh [ROOT]
set -euo pipefail
shopt -s nullglob dotglob
cd "${1:-/}"

left() { # WHAT PATH...: those that hold anything
    local path
    for path in "${@:2}"; do
        if [[ -d $path ]]; then [[ $(ls -A "$path") ]]; else [[ -s $path ]]; fi && echo "$1: /$path"
    done
    :
}

holding() { # PATTERN GREP-ARGUMENT...
    grep --recursive --files-with-matches --binary-files=without-match --devices=skip --perl-regexp "$@" || (($? == 1))
}

findings() {
    local folder folders=() sshd setting
    left "an SSH host key" etc/ssh/ssh_host_*
    left "a login" {root,home/*,var/lib/*}/.ssh/authorized_keys*
    left "credentials" {root,home/*}/{.aws,.netrc,.pgpass,.git-credentials,.docker,.cache/huggingface/token} \
        etc/apt/auth.conf{,.d}
    left "a history" {root,home/*}/.*_history
    left "an instance's state" var/lib/headwater etc/headwater/{settings.env,ca} var/lib/cloud/instances \
        var/lib/amazon/ssm var/lib/systemd/{random-seed,credential.secret} var/lib/postgresql/*/*/PG_VERSION
    left "a part of the build" usr/sbin/policy-rc.d
    [[ $(cat etc/machine-id 2>/dev/null) =~ ^(uninitialized)?$ ]] || echo "a machine id: /etc/machine-id"

    awk -F: '$2 !~ /^[!*]+$/ { print "a password, or an empty one: " $1 }' etc/shadow
    awk -F: '$3 == 0 && $1 != "root" { print "a second root: " $1 }
        $7 !~ /\/(nologin|false|sync)$/ && $1 != "root" && $1 != "admin" { print "a user with a shell: " $1 }' etc/passwd

    for folder in boot etc home opt root srv usr var; do [[ -d $folder ]] && folders+=("$folder"); done
    holding '^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----\r?$' "${folders[@]}" | sed 's|^|a private key: /|'
    # AWS's own documentation, which botocore carries, ends its keys in EXAMPLE.
    holding '\b(AKIA|ASIA)(?![A-Z0-9]*EXAMPLE)[A-Z2-7]{16}\b' "${folders[@]}" | sed 's|^|an AWS access key: /|'

    if [[ -x usr/sbin/sshd ]]; then
        sshd=$(chroot . /usr/sbin/sshd -G)
        for setting in {passwordauthentication,kbdinteractiveauthentication,permitemptypasswords,permitrootlogin}" no"; do
            grep -qx "$setting" <<<"$sshd" || echo "sshd lacks: $setting"
        done
    fi
}

found=$(
    set -e # a check that cannot be made fails the build too
    findings
)
if [[ $found ]]; then
    printf 'The image must not be published. It holds:\n%s\n' "$found" >&2
    exit 1
fi
echo "No key, password or login is left in the image."
