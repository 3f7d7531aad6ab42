"""Judges from what a job does with a column whether it holds personal data."""

import re
from collections.abc import Iterator

from lineage.suggested_tags.personal_data import Clue
from lineage.suggested_tags.vocabulary import Category
from lineage.suggested_tags.words import letter_runs

WORTH_READING = r"sha|md5|hash|crypt|mask|redact|anonym|udf_|detect entities|classify|\*\*|xxx|###|@|[0-9]\]|\\d"
"""Every transformation that gives a clue matches this, whatever its case."""

_HASHES = re.compile(r"\b(?:sha\d*|md5|hmac\w*)\(", re.I)
_ENCRYPTS = re.compile(r"\b\w*(?:en|de)crypt\w*\(", re.I)
_MASKS = re.compile(r"\bmask(?:_\w+)?\(|'[^']{0,12}(?:\*{3}|x{3}|#{3})[^']{0,12}'|'\W?(?:redacted|masked)\W?'\)", re.I)
_PROTECTING = r"(?:hash|sha\d|mask|crypt|redact|anonym|pseudonym|obfuscat|scrambl|scrub)"
_PATTERNS = (
    (Category.EMAIL, "an e-mail address", re.compile(r"^@$|[%+*\])]@[%\[(\\.\w]|^@[\[(.]")),
    (Category.GOVERNMENT_ID, "a social security number", re.compile(r"D\{3\}\W{1,4}D\{2\}\W{1,4}D\{4\}")),
    (Category.FINANCIAL, "a card number", re.compile(r"(?:D\{4\}[^D]{1,8}){3}D\{4\}|D\{1[3-6],1[69]\}")),
    (Category.ONLINE_ID, "an IP address", re.compile(r"D\{1,3\}\)?\\+\.")),
    (
        Category.PHONE,
        "a phone number",
        re.compile(r"D\{3\}[^D]{1,10}D\{3\}[^D]{1,10}D\{4\}|^\^?\(?\\+\+.*D|^\[\^(?:0-9|D)\\*\+\]"),
    ),
)
_KEYS = {"id", "key", "sk", "pk", "hk", "uuid", "checksum", "hashdiff", "hashkey", "bucket", "shard", "etag", "row"}
_GLUE_STEPS = {"detect entities", "mask", "classify"}


def clues_in_use(
    column: str, target: str, transformation: str, code: str, *, alone: bool, chosen: bool
) -> Iterator[Clue]:
    """Each text continues "The job X". `code` is the edge's evidence.

    `alone` says that no other column goes into the result, and `chosen` that some of the table's do not.
    """
    if steps := _GLUE_STEPS.intersection(transformation.split(" → ")):
        does = "masks" if "mask" in steps else "searches"
        # A search of every column says little about any one.
        yield Clue(
            "detection", Category.OTHER, 0.75 if chosen else 0.2, f"{does} it with Glue's detection of sensitive data."
        )
        return
    own_function = "udf_" in transformation and _calls_protection(column, code)
    if alone and _ENCRYPTS.search(transformation):
        yield Clue("encryption", Category.OTHER, 0.75, "encrypts or decrypts it.")
    elif alone and _MASKS.search(transformation):
        yield Clue("masking", Category.OTHER, 0.7, "masks it.")
    elif own_function:
        yield Clue("masking", Category.OTHER, 0.65, "passes it to a function whose name speaks of masking or hashing.")
    elif alone and _HASHES.search(transformation):
        makes_key = _KEYS.intersection([*letter_runs(column)[-1:], *letter_runs(target)])
        yield Clue("hashing", Category.OTHER, 0.3 if makes_key else 0.6, "hashes it.")
    # Among several columns, only the pattern that directly follows this one is its own.
    follows = "" if alone else rf"\b{re.escape(column)}`?\)*(?:,| NOT)? ?(?:[RI]?LIKE|REGEXP|~)? "
    patterns = [re.sub(r"\\+d|\[0-9\]", "D", text) for text in re.findall(rf"{follows}'([^']*)'", transformation, re.I)]
    for category, meaning, form in _PATTERNS:
        if any(map(form.search, patterns)):
            yield Clue("pattern", category, 0.75, f"matches it against the pattern of {meaning}.")
            break


def _calls_protection(column: str, code: str) -> bool:
    call = rf"{_PROTECTING}\w{{0,40}}\((?:[\w.]{{1,40}}[(\[.])?[\"']?{re.escape(column)}\b"
    return bool(re.search(call, code, re.I))
