.PHONY: docs

docs: $(INSTALLED) ## Regenerate the pages of docs/reference that come from the code
	$(BIN)/python -m tests.docs.reference
