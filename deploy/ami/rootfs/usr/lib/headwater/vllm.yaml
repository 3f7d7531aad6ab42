# The flags that vLLM needs wherever it serves Headwater. The image's unit and `make vllm` both pass this file.
host: 127.0.0.1
disable-uvicorn-access-log: true
# Where a schema allows any whitespace, an answer can run to its token limit in spaces.
structured-outputs-config: '{"backend": "xgrammar", "disable_any_whitespace": true}'
