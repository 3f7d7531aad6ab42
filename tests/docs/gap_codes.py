"""Makes the page of gap codes from their enumeration."""

from lineage.analysis.gap_codes import Cause, GapCode

INTRODUCTION = """\
# Gap codes

Every gap has a `code`, and each code belongs to a broader `cause`. A gap's `root_cause` adds the name of what is
missing, as in `missing_module:helpers`, and is the same in every job that has the same problem. The Gaps screen offers
each cause [its remedies](../steward/gaps.md#remedies).
"""
REMEDIES = {
    Cause.SCHEMA: "Add the dataset's columns to the catalog, or name them in the job.",
    Cause.RUNTIME: "The code does not hold the answer, but [runtime events](../engineer/runtime.md) may.",
    Cause.CODE: "The code holds the answer, so [the language model](../operator/model.md) may propose it.",
    Cause.UNAVAILABLE: "Supply what is missing, or grant access to it, and analyse the job again.",
    Cause.UNREADABLE: "Fix the syntax if it is wrong. Otherwise the language model may propose edges.",
    Cause.LIMIT: "The gap names [the limit](supported-code.md#limits) that was reached.",
    Cause.INTERNAL: "Please report it.",
}


def section(cause):
    codes = "".join(f"- `{code}`: {code.meaning}\n" for code in GapCode if code.cause == cause)
    return f"## Cause `{cause}`\n\n{codes}\n{REMEDIES[cause]}\n"


def page():
    return "\n".join([INTRODUCTION, *map(section, Cause)])
