.PHONY: fuzz

PROGRAMS ?= 1000
fuzz: $(INSTALLED) ## Compare the analyser with Spark on PROGRAMS random programs of each kind
	PROGRAMS=$(PROGRAMS) $(BIN)/pytest tests/analysis/test_against_spark.py
