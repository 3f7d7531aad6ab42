.PHONY: stored-database

VERSION_NOW = $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

stored-database: $(INSTALLED) ## Write this version's databases, or COMMIT's, to tests/upgrade/stored
	@tests/services/install
	STORED_NAME=$(VERSION_NOW)$(if $(COMMIT),-$(COMMIT)) STORED_COMMIT=$(COMMIT) $(BIN)/pytest -q tests/upgrade/record.py
