"""Reads the AWS tags of a scan's jobs and databases, which name their owners and may choose them for scans."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lineage.analysis.redaction import redact_arguments
from lineage.analysis.report import Json
from lineage.aws.access import AwsError, Missing, attempt
from lineage.ingest.scans.control import warn
from lineage.models import OwnerSettings, Scan
from lineage.store.text import storable

CALLS_AT_ONCE = 4
Tags = Mapping[str, str]


def needs_tags(scan: Scan) -> bool:
    """A scan of some named jobs leaves all tags as they are."""
    rules = scan.source.include + scan.source.exclude if scan.include is None else scan.include
    chooses_by_tag = any(rule.lower().startswith("tag:") for rule in rules)
    return scan.only in (None, []) and (chooses_by_tag or bool(OwnerSettings.current_tag_keys()))


def read_tags(scan: Scan, names: Iterable[str], tags_of: Callable[[str], Tags]) -> dict[str, Tags]:
    """Returns the tags by name, without those that cannot be read. A failure costs the scan only a warning."""
    found: dict[str, Tags] = {}
    errors: list[AwsError] = []

    def read(name: str) -> None:
        if not found and len(errors) >= 5 * CALLS_AT_ONCE:  # the role lacks the action, or the service is failing
            return
        if not isinstance(tags := attempt(partial(tags_of, name)), AwsError):
            found[name] = storable(redact_arguments(tags))
        elif isinstance(tags, Missing):
            found[name] = {}
        else:
            errors.append(tags)

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        list(pool.map(read, sorted(names) if needs_tags(scan) else ()))
    if errors:
        warn(scan, f"{errors[0]} The tags stay as they were last seen.")
    return found


def as_mapping(tags: Iterable[Json] | None, key: str = "Key", value: str = "Value") -> Tags:
    """Most services give tags as a list."""
    return {tag[key]: tag.get(value) or "" for tag in tags or ()}
