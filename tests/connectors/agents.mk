.PHONY: test-agents

test-agents: $(INSTALLED) ## Run one job in Spark under the OpenLineage listener and the Spline agent, against a server
	@tests/services/install
	$(BIN)/pytest -p no:xdist -s tests/connectors/agents/check.py

ci: test-agents
