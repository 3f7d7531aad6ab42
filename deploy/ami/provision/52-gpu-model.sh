#!/bin/bash
# Downloads the model's weights at one commit, and checks every file.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

rm -rf /opt/model
# Safetensors only: a pickle or a script among the files would be code.
HF_HOME=$stage/hub HF_HUB_DISABLE_TELEMETRY=1 /opt/vllm/bin/hf download --quiet "$MODEL" --revision "$MODEL_REVISION" \
    --local-dir /opt/model/weights --include '*.safetensors' --include '*.json' --include '*.txt' --include '*.jinja' \
    --include 'LICENSE*'
cd /opt/model/weights
rm -rf .cache
find . -type f -print0 | sort --zero-terminated | xargs --null sha256sum >../SHA256SUMS
sha256sum --check --strict <<<"$MODEL_SHA256  ../SHA256SUMS" || {
    echo "model_sha256 is not the digest of this list:" >&2
    cat ../SHA256SUMS >&2
    exit 1
}
chmod -R a+rX /opt/model
echo "MODEL_NAME=$MODEL" >/opt/model/name.env
list_component machine-learning-model "$MODEL" "$MODEL_REVISION" "$MODEL_LICENCE" "$MODEL_SHA256"
