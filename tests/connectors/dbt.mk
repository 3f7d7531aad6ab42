.PHONY: dbt

DBT_FOLDER ?= .services/dbt
# Later versions of dbt-core download a program from GitHub while they are installed.
DBT_PACKAGES := dbt-core==1.10.23 dbt-postgres==1.9.1 openlineage-dbt==1.54.0

$(DBT_FOLDER)/bin/dbt-ol: | $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(DBT_FOLDER)
	$(BIN)/uv pip install --quiet --python $(DBT_FOLDER)/bin/python $(DBT_PACKAGES)

dbt: $(INSTALLED) $(DBT_FOLDER)/bin/dbt-ol ## Run real dbt, in an environment of its own, against a served Headwater
	DBT_FOLDER=$(DBT_FOLDER) $(BIN)/pytest -q tests/connectors/openlineage/dbt.py

ci: dbt
