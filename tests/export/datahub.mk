.PHONY: datahub

DATAHUB_FOLDER ?= .services/datahub

$(DATAHUB_FOLDER)/bin/datahub: | $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(DATAHUB_FOLDER)
	$(BIN)/uv pip install --quiet --python $(DATAHUB_FOLDER)/bin/python acryl-datahub==1.7.0.17

datahub: $(INSTALLED) $(DATAHUB_FOLDER)/bin/datahub ## Have DataHub's client, in an environment of its own, judge the export
	DATAHUB_PYTHON=$(DATAHUB_FOLDER)/bin/python $(BIN)/pytest -q tests/export/datahub
