"""Checks a change to a repository: against its base, against a server's graph, or against both."""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance import repositories
from appliance.check.base_options import base_options
from appliance.check.change import Change
from appliance.check.deployed_catalog import CatalogWithDeployed
from appliance.check.doubts import doubts
from appliance.check.git import Git, GitCheckout, top_folder
from appliance.check.lookups import ServerCatalog
from appliance.check.results import combined
from appliance.check.revision import Key, Revision
from appliance.check.server import Server
from appliance.check.silent_uses import silent_uses
from appliance.check.temporary_store import base_store
from appliance.errors import Refusal
from lineage.analysis import VERSION
from lineage.analysis.bundle import Table, Unavailable
from lineage.analysis.hints import NamedHint
from lineage.analysis.report import Endpoint, Json
from lineage.connectors.repository.checkout import FolderCheckout
from lineage.connectors.repository.reading import Repository

Compare = Callable[[Json], list[Json]]
_NOWHERE: Json = {"account": "000000000000", "region": "us-east-1"}


def check_repository(options: argparse.Namespace) -> Json:
    server = Server(options.server, os.environ.get("HEADWATER_TOKEN", "")) if options.server else None
    with ExitStack() as stack:
        commit = Git(options.path).merge_base(options.base) if options.base is not None else None
        head = repositories.read(FolderCheckout(options.path), options)
        base = _read_base(options, commit, stack) if commit else None
        if not (head.jobs or head.problems or (base and base.jobs)):  # or a wrong folder would pass
            raise Refusal(f"{options.path} has no job: no job in infrastructure code, and no script or SQL file.")
        deployment = _deployment(server, options, [head, *filter(None, [base])]) if server else _NOWHERE
        place = deployment["account"], deployment["region"]

        def analysed(repository: Repository) -> Revision:
            catalog = CatalogWithDeployed(repository, server, *place) if server else None
            return Revision(repository, catalog, *place, [*map(NamedHint.from_json, deployment.get("hints", ()))])

        def deployed_table(table: Table) -> Table | None:
            with suppress(Unavailable):
                return ServerCatalog(server, *place, "").table(table.database, table.name) if server else None
            return None

        change = Change(analysed(head), analysed(base) if base else None, deployed_table)
        comparisons = list[Compare]()
        if base and change.touched:
            comparisons.append(stack.enter_context(base_store(change, *place)))
        if server and change.touched:
            body = {"account": place[0], "region": place[1]}
            comparisons.append(lambda request: server.post("check/repository/", body | request)["jobs"])
        answers = _answers(change, comparisons)
        ignored = base.checkout.ignored if base and isinstance(base.checkout, GitCheckout) else ()
        result = combined(
            change, answers, doubts(change, answers[0] if answers else [], ignored), _prefix(options.path)
        )
    notes = [*_notes(change, result, deployment, answers[-1] if answers else [])] if server else _base_notes(result)
    return {"job": options.path.resolve().name, "base": commit, **result, "notes": notes}


def _read_base(options: argparse.Namespace, commit: str, stack: ExitStack) -> Repository:
    checkout = stack.enter_context(GitCheckout(Git(options.path), commit))
    if (top := top_folder(options.path)) and (options.var_file or options.py_files or options.catalog or options.plan):
        whole, scratch = stack.enter_context(GitCheckout(Git(top), commit)), stack.enter_context(TemporaryDirectory())
        options = base_options(options, top, whole, Path(scratch))
    return repositories.read(checkout, options)


def _deployment(server: Server, options: argparse.Namespace, versions: Sequence[Repository]) -> Json:
    given = {key: value for key in ("account", "region") if (value := getattr(options, key))}
    found = server.post("check/place/", given | {"jobs": sorted({job.name for one in versions for job in one.jobs})})
    if "analyser" not in found:
        raise Refusal(f"{options.server} does not seem to be a Headwater server.")
    return found


def _answers(change: Change, comparisons: Sequence[Compare]) -> list[list[Json]]:
    """What is removed is known only from an answer, so the question is put again if a job silently needs that."""
    uses, answers = dict[Key, set[Endpoint]](), []
    for compare in comparisons:
        answer = compare(change.request(uses))
        removed = (entry | {"job": one["job"], "kind": one["kind"]} for one in answer for entry in one["removed"])
        more = {key: ends | uses.get(key, set()) for key, ends in silent_uses(change, removed).items()}
        if uses | more != uses:
            answer = compare(change.request(uses := uses | more))
        answers.append(answer)
    return answers


def _prefix(folder: Path) -> str:
    """Code hosts take paths from the root of the clone."""
    return folder.resolve().relative_to(top_folder(folder) or folder.resolve()).as_posix()


def _base_notes(result: Json) -> list[str]:
    breaks = any(entry["harm"] for key in ("removed", "changed", "unverified") for entry in result[key])
    return ["Only this repository was looked at. Give --server for other readers and for tags."] * breaks


def _notes(change: Change, result: Json, deployment: Json, answer: Sequence[Json]) -> Iterator[str]:
    unknown = {(one["kind"], one["job"]) for one in answer if not one["known"]}
    jobs = [one for key, one in change.touched.items() if key in unknown and (one.old if change.base else one.new)]
    if names := sorted(one.report.job for one in jobs if one.report.writes):
        compared = "compared with the base alone" if change.base else "treated as new"
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        yield f"The server has not analysed these jobs, so they are {compared}: {', '.join(names[:10])}{more}."
    if not change.base:
        yield "A job that is deleted from the repository is noticed only with --base."
        if deployment["analyser"] != VERSION or any(one["outdated"] for one in answer):
            yield "Another version of the analyser read the deployed jobs, which may explain some differences."
    if result["unnamed_source"] or result["unnamed_target"]:
        yield "Give the deployed environment's --var, --var-file or --plan, so that datasets have their deployed names."
    if deployment["unscanned"] and (result["removed"] or result["unverified"] or result["changed"]):
        yield f"Readers may be missing from what is not scanned: {', '.join(deployment['unscanned'])}."
