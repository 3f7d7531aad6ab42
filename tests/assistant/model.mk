.PHONY: vllm eval-model

VLLM_FOLDER ?= .services/vllm
VLLM_MODEL ?= HuggingFaceTB/SmolLM2-1.7B-Instruct
VLLM_PORT ?= 18000

vllm: $(INSTALLED) ## Build vLLM for the CPU, and serve VLLM_MODEL on VLLM_PORT until interrupted
	@PATH="$$PATH:$(abspath $(BIN))" exec tests/assistant/vllm $(VLLM_FOLDER) $(VLLM_MODEL) $(VLLM_PORT)

eval-model: export HEADWATER_MODEL_URL ?= http://127.0.0.1:$(VLLM_PORT)/v1
eval-model: $(INSTALLED) ## Measure the model at HEADWATER_MODEL_URL; ONLY=gaps or ONLY=questions runs one half
	@$(BIN)/python -m tests.assistant.evaluation $(if $(ONLY),--only $(ONLY)) $(EVAL_OPTIONS)
