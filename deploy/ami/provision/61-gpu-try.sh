#!/bin/bash
# Starts the model from its own unit, and has it answer once. The build's instance has a GPU for this.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

# The units that it depends on would wait for a data volume, so they are left out.
install -D -m 0600 /dev/stdin /run/headwater/model.env <<<"VLLM_API_KEY=build"
install -D /dev/null /run/headwater/parts/model
trap 'systemctl stop headwater-model; rm -rf /run/headwater /var/cache/headwater-model' EXIT
systemctl daemon-reload
systemctl start --job-mode=ignore-dependencies headwater-gpu
systemctl start --job-mode=ignore-dependencies headwater-model

curl --fail --silent --show-error --retry 60 --retry-delay 15 --retry-connrefused --oauth2-bearer build \
    --json '{"max_tokens": 8, "messages": [{"role": "user", "content": "Say yes."}]}' \
    http://127.0.0.1:18000/v1/chat/completions || {
    journalctl --unit headwater-model --no-pager --lines 200 >&2
    exit 1
}
