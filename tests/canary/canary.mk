.PHONY: stored-secrets

stored-secrets: $(INSTALLED) ## Have the last release that stored secrets write tests/canary/stored again
	@tests/services/install
	$(BIN)/pytest -q tests/canary/record.py
