.PHONY: fuzz-analyser fuzz-api fuzz-events

# Without ROUNDS each is the short run of CI. SEED chooses other cases.
fuzz-analyser: $(INSTALLED) ## Analyse ROUNDS mutations of the tests' jobs: no crash and no hang
	PYTHONHASHSEED=0 $(BIN)/pytest -q -s tests/fuzz/analyser.py

fuzz-api: $(INSTALLED) ## Run schemathesis with ROUNDS cases for each operation, on PostgreSQL: no server error
	$(BIN)/pytest -q -s --postgresql tests/fuzz/api.py

fuzz-events: export STORIES := $(CURDIR)/.hypothesis/stories.json
fuzz-events: $(INSTALLED) ## Send ROUNDS mutations of the tests' runtime events, on PostgreSQL: no crash and no hang
	@mkdir -p .hypothesis
	$(BIN)/python -m pytest -q -p tests.fuzz.harvest tests/ingest/events tests/export
	$(BIN)/pytest -q -s --postgresql tests/fuzz/events.py

ci: fuzz-analyser fuzz-api fuzz-events
