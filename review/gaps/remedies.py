"""Names each kind of gap in a steward's words, and says what closes it."""

from enum import StrEnum
from typing import NamedTuple

from lineage.analysis.gap_codes import Cause
from lineage.analysis.gap_codes import GapCode as Code
from lineage.analysis.hints import HintKind, kind_for
from review.gaps.root_causes import RootCause


class Action(StrEnum):
    HINT = "hint"
    SCAN = "scan"
    SUPPLY = "supply"
    FIX = "fix"
    EVENTS = "events"
    MODEL = "model"
    EDGE = "edge"
    ACCEPT = "accept"


class Remedy(NamedTuple):
    action: Action
    label: str
    advice: str
    page: str = ""
    """The name of the route where it is done."""


class Wording(NamedTuple):
    named: str
    """The title of a group, with {} for its subject."""
    unnamed: str
    remedies: tuple[Remedy, ...] = ()


def _supply(label: str, advice: str) -> Remedy:
    return Remedy(Action.SUPPLY, label, advice)


_HINTS = {
    HintKind.COLUMNS: ("Give its columns", "Type them, or paste DDL or a header row."),
    HintKind.ARGUMENT: ("Give its values", "Say which values the argument takes."),
    HintKind.PARAMETER: ("Give its values", "Say which values the parameter takes."),
    HintKind.VARIABLE: ("Give its values", "Say which values the variable takes."),
    HintKind.ROWS: ("Give its rows", "Paste the columns of the control table that name data."),
    HintKind.FUNCTION: ("Say what it does", "Say which columns the function keeps, adds, renames or drops."),
}
_CATALOG = Remedy(
    Action.SCAN,
    "Scan its catalog",
    "If a table describes it, scan that account's Glue catalog, or its Redshift.",
    "accounts",
)
_GRANT = _supply(
    "Grant access", "If the table exists, grant the scan's role DESCRIBE on it in Lake Formation, and scan again."
)
_RUNS = Remedy(
    Action.SCAN,
    "Scan what starts the job",
    "A scan of its account reads the arguments of its runs, its triggers and Step Functions.",
    "accounts",
)
_SERVICE = Remedy(
    Action.SCAN,
    "Scan the service",
    "Scan the service that holds its input, and check in the scan's log that nothing was denied.",
    "accounts",
)
_EVENTS = Remedy(Action.EVENTS, "Send runtime events", "A run reports what the job really read and wrote.", "agents")
_MODEL = Remedy(Action.MODEL, "Ask the model", "The model reads the code, and proposes edges for review.", "model")
_MODULE = _supply(
    "Upload the module", "Put its source in the job's --extra-py-files, or in the repository, and analyse it again."
)
_TERRAFORM_MODULE = _supply(
    "Give a plan", "Import the repository again with --plan, which shows what the module defines."
)
_FILE = _supply(
    "Upload it or grant access",
    "Add the file to the repository, or let the scan's role read it and list its folder among the code folders.",
)
_INPUT = _supply("Supply it", "Each gap says what is missing. Add it to the job, and scan or import again.")
_VARIABLE = _supply("Set the variable", "Import the repository again with --var NAME=VALUE, or with a --var-file.")
_CODE = Remedy(Action.FIX, "Check the code", "If the job is wrong here, its owner should fix it.")
_BUG = Remedy(Action.FIX, "Report it", "This is a bug in Headwater. The server's log has the cause.")
_EDGE = Remedy(Action.EDGE, "Add edges by hand", "Open a gap below, and close it with an edge and your reason.")
_ACCEPT = Remedy(Action.ACCEPT, "Accept it", "It leaves this list. Impact and tags still count it as unknown.")

WORDINGS = {
    Code.NO_SCHEMA: Wording("The schema of {} is unknown", "A schema is unknown", (_CATALOG, _EVENTS)),
    Code.NO_TYPE: Wording("The column types of {} are unknown", "A column's type is unknown", (_CATALOG, _EVENTS)),
    Code.NO_COLUMN: Wording("No known schema has the column {}", "A column is in no known schema", (_CATALOG, _CODE)),
    Code.RUN_VALUE: Wording("Only a run knows {}", "Only a run knows a value", (_EVENTS,)),
    Code.DATA_VALUE: Wording("A name comes from the data in {}", "A name comes from data", (_EVENTS,)),
    Code.DATA_COLUMNS: Wording("The data decides the columns of {}", "The data decides the columns", (_EVENTS,)),
    Code.SECRET: Wording("A name comes from the secret {}", "A name comes from a secret", (_EVENTS,)),
    Code.SSM_PARAMETER: Wording(
        "The value of the SSM parameter {} is unknown", "A name comes from an SSM parameter", (_EVENTS,)
    ),
    Code.SERVICE_CALL: Wording("A name comes from the answer of {}", "A name comes from a service", (_EVENTS,)),
    Code.NOT_STORED: Wording("Headwater does not keep the value of {}", "Headwater does not keep a value", (_EVENTS,)),
    Code.AMBIGUOUS_RUN: Wording("A run did not say what fed {}", "A run did not say which input fed which output"),
    Code.PARTIAL_PLAN: Wording("A run's plan leaves out {}", "A run's plan leaves out a step"),
    Code.NOT_MODELLED: Wording("The analyser does not know what {} does", "The analyser cannot follow some code"),
    Code.UNTRACED_DATA: Wording("Data cannot be followed through {}", "Data goes where it cannot be followed"),
    Code.CODE_ERROR: Wording("The code seems to be wrong about {}", "The code seems to be wrong", (_CODE,)),
    Code.MISSING_INPUT: Wording(
        "The job needs {}, which is not given", "Something that the job needs is missing", (_INPUT,)
    ),
    Code.MISSING_ARGUMENT: Wording("The argument {} is not set", "An argument is not set", (_RUNS, _EVENTS)),
    Code.MISSING_VARIABLE: Wording("The variable {} is not set", "A variable is not set", (_EVENTS,)),
    Code.UNSET_VARIABLE: Wording(
        "The repository's variable {} is not set", "A variable of the repository is not set", (_VARIABLE,)
    ),
    Code.MISSING_MODULE: Wording("The module {} is missing", "A module is missing", (_MODULE,)),
    Code.MISSING_FILE: Wording("The file {} cannot be read", "A file cannot be read", (_FILE,)),
    Code.MISSING_TABLE: Wording(
        "The catalog does not show {}", "The catalog does not show a table", (_CATALOG, _GRANT)
    ),
    Code.UNKNOWN_SOURCE: Wording("What {} reads is unknown", "A service does not say what it reads", (_SERVICE,)),
    Code.SYNTAX_ERROR: Wording("The syntax of {} cannot be read", "Some code cannot be parsed", (_CODE,)),
    Code.UNREADABLE_SQL: Wording("The SQL of {} cannot be read", "A SQL statement cannot be read", (_CODE, _EVENTS)),
    Code.OTHER_LANGUAGE: Wording("Jobs in {} are not analysed", "The job's language is not analysed", (_EVENTS,)),
    Code.ANALYSIS_LIMIT: Wording("The analysis reached its limit of {}", "The analysis reached a limit", (_EVENTS,)),
    Code.SCAN_LIMIT: Wording("A scan reached its limit of {}", "The job has more runs than a scan reads", (_EVENTS,)),
    Code.INTERNAL_ERROR: Wording("The analyser failed with {}", "The analyser failed", (_BUG,)),
}


def title_of(cause: RootCause) -> str:
    wording = WORDINGS[Code(cause.code)]
    if cause.control_table:
        return f"The rows of the control table {cause.control_table} are unknown"
    if cause.subject:
        return wording.named.format(cause.subject)
    return f"{wording.unnamed}, at {cause.line}" if cause.line else wording.unnamed


def hint_for(cause: RootCause) -> HintKind | None:
    if cause.code in (Code.NO_SCHEMA, Code.NO_TYPE, Code.MISSING_TABLE):
        return HintKind.COLUMNS if cause.dataset else None
    return None if _is_terraform_module(cause) else kind_for(cause.code, cause.subject)


def _is_terraform_module(cause: RootCause) -> bool:
    return cause.code == Code.MISSING_MODULE and "/" in cause.subject


def remedies_of(cause: RootCause) -> list[Remedy]:
    """The best is first."""
    if _is_terraform_module(cause):
        return [_TERRAFORM_MODULE, _ACCEPT]
    code, kind = Code(cause.code), hint_for(cause)
    hints = [Remedy(Action.HINT, *_HINTS[kind])] if kind else []
    own = [*WORDINGS[code].remedies]
    in_code = code.cause in (Cause.CODE, Cause.UNREADABLE) or code is Code.MISSING_MODULE
    # With the module's source, the analyser works out what all of its functions do.
    first = [*own, *hints] if code is Code.MISSING_MODULE else [*hints, *own]
    return [*first, *([_MODEL] if in_code else []), _EDGE, _ACCEPT]
