"""Sets the limits of one analysis. A limit that is reached gives a gap that names it."""

READING_SECONDS = 6  # of processor time; what was found by then is reported
CPU_SECONDS = 8  # with the report; then the process is ended
WALL_SECONDS = 60  # for a child that is stuck without using the processor
MEMORY_MB = 900

FILE_BYTES = 5 * 2**20
ARCHIVE_BYTES = 50 * 2**20
ARCHIVE_MEMBERS = 20_000

STEPS = 1_000_000
CALL_DEPTH = 100
UNDECIDED_RECURSION = 2
UNDECIDED_ROUNDS = 20  # of a retry or polling loop that may have been left in each of them
NESTING = 10_000  # frames of the analyser's own stack
LOOP_ROUNDS = 10_000
VALUE_SIZE = 5_000_000  # characters of a string, or items of a collection
NUMBER_BITS = 100_000
REPAIRS = 500  # lines of Python 2, or magics, in one file
ALTERNATIVES = 16  # of one value
WEIGHED_ALTERNATIVES = 10_000  # in all, of the values that have more than a few; after that, a value has at most
FEW_ALTERNATIVES = 3

YOUNG_OBJECTS = 700_000  # between two collections: an analysis makes many objects and frees few
