"""Sets the limits of one analysis. A limit that is reached gives a gap that names it.

Work is limited by counting it, so that a job gets the same report on a slow machine. The limits of time only catch
what cannot be counted.
"""

STEPS = 2_000_000  # expressions evaluated, tokens of SQL, and columns read or written
STEPS_TO_READ_AGAIN = 400_000  # for all the readings that look for the arguments which a job needs
STEPS_TO_LIST_FILE = 100  # for each Scala file among the sources of a jar
EDGES = 500_000  # after that, a write gets its table edges and a gap

CALL_SECONDS = 5  # of processor time, for one real function such as a regular expression's `match`
BASE_SECONDS = 60  # for a reading or a report, which also gets this much for each step or edge:
STEP_SECONDS = 0.0003
STUCK_SECONDS = 30  # in code that cannot be interrupted; then the process is ended
WALL_SECONDS = 1500  # for a child that is stuck without using the processor
READING_MB = 1400
MEMORY_MB = 2400  # with the report

FILE_BYTES = 5 * 2**20
DATA_LINES = 10_000  # a CSV or text file of this many lines is data, and is not read
ARCHIVE_BYTES = 50 * 2**20
ARCHIVE_MEMBERS = 20_000

CALL_DEPTH = 100
UNDECIDED_RECURSION = 2
UNDECIDED_ROUNDS = 20  # of a retry or polling loop that may have been left in each of them
NESTING = 10_000  # frames of the analyser's own stack
ITEMS = 200_000  # of a collection that a loop goes through
LOOP_ROUNDS = 10_000  # of a loop that may have no end, or over more items than that
ENDLESS_ROUNDS = 100  # of a `while True` that only an exception can end, as a monitor has
VALUE_SIZE = 5_000_000  # characters of a string, or items of a collection
NUMBER_BITS = 100_000
REPAIRS = 500  # lines of Python 2, or magics, in one file
ALTERNATIVES = 16  # of one value
WEIGHED_ALTERNATIVES = 10_000  # in all, of the values that have more than a few; after that, a value has at most
FEW_ALTERNATIVES = 3

CACHED_CHARACTERS = 5_000_000  # of the modules that are kept parsed, or searched for secrets, for later jobs
YOUNG_OBJECTS = 700_000  # between two collections: an analysis makes many objects and frees few
JOBS_PER_FULL_COLLECTION = 500  # only such a one looks at what is kept for later jobs
