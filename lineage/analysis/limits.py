"""The budgets of one analysis. A spent budget is a gap that names it."""

CPU_SECONDS = 7
WALL_SECONDS = 60  # for a child that is stuck without using the processor
MEMORY_MB = 900

FILE_BYTES = 5 * 2**20
ARCHIVE_BYTES = 50 * 2**20
ARCHIVE_MEMBERS = 20_000

STEPS = 1_000_000
CALL_DEPTH = 60
LOOP_ROUNDS = 10_000
VALUE_SIZE = 5_000_000  # characters of a string, or items of a collection
ALTERNATIVES = 16
