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

# Every question of Headwater's has a schema, so this one has too. The answer must end by itself, and fit the schema.
question='{
    "max_tokens": 16, "temperature": 0, "messages": [{"role": "user", "content": "Say yes."}],
    "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": {
        "type": "object", "properties": {"answer": {"enum": ["yes"]}},
        "required": ["answer"], "additionalProperties": false
    }}}
}'
check='import json, sys
[choice] = json.load(sys.stdin)["choices"]
assert choice["finish_reason"] == "stop" and json.loads(choice["message"]["content"]) == {"answer": "yes"}, choice'

curl --fail --silent --show-error --retry 60 --retry-delay 15 --retry-connrefused --oauth2-bearer build \
    --json "$question" http://127.0.0.1:18000/v1/chat/completions | python3.13 -c "$check" || {
    journalctl --unit headwater-model --no-pager --lines 200 >&2
    exit 1
}
