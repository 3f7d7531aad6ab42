.PHONY: drill drill-short full-disk

KILLS ?= 60
drill: $(INSTALLED) ## Kill the parts of a busy appliance KILLS times, and check that nothing is lost. SEED varies it
	KILLS=$(KILLS) $(BIN)/pytest -q -s tests/faults/drill.py

drill-short: $(INSTALLED)
	KILLS=4 $(BIN)/pytest -q -s tests/faults/drill.py

full-disk: $(INSTALLED) ## Fill a small private disk under SQLite and under PostgreSQL. It needs root, to mount that
	OUTER_MOUNTS=$$(readlink /proc/self/ns/mnt) $$(unshare --mount true && echo unshare --mount) \
		$(BIN)/pytest -q -n 2 tests/faults/full_disk.py

ci: drill-short full-disk
