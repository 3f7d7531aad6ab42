"""Checks the new version of one job, given as a script or a bundle, against the deployed one."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from appliance.check.argument_sets import sets_to_check
from appliance.check.git import top_folder
from appliance.check.lookups import GivenOrDeployed
from appliance.check.request import inputs_of, request_for
from appliance.check.server import Server
from appliance.errors import Refusal
from lineage.analysis import VERSION, folder, hinting
from lineage.analysis.bundle import Bundle
from lineage.analysis.gap_codes import GapCode, root_cause
from lineage.analysis.hints import NamedHint, hints_of
from lineage.analysis.report import Json, Quote, Report
from lineage.analysis.sandbox import Analyser


def check_job(options: argparse.Namespace) -> Json:
    server = Server(options.server, os.environ.get("HEADWATER_TOKEN", ""))
    deployed = _deployed(server, options)
    place = {"account": deployed["account"], "region": deployed["region"], "kind": deployed.get("kind", "glue")}
    file = _in_clone(options.path / "job.json" if options.path.is_dir() else options.path)
    results, withheld = [], set[str]()
    with Analyser() as analyser:
        for stored, bundle, given in _bundles(server, deployed, options):
            report = (analysis := hinting.analyse(analyser, bundle)).report
            request = request_for(report, given) | inputs_of(analysis, bundle, given, deployed, stored)
            results.append(server.post("check/", {**place, "key": stored.get("key"), **request}))
            if options.path.is_file():
                _locate(results[-1], report, bundle.job.script)
            withheld.update(gap.subject for gap in report.gaps if gap.subject in bundle.job.withheld)
    result = _merged(results)
    result["notes"] = [*_notes(result, deployed, withheld)]
    return result | {"file": file}


def _in_clone(path: Path) -> str:
    """Code hosts take paths from the root of the clone."""
    return Path(os.path.relpath(path.resolve(), top_folder(path) or Path.cwd())).as_posix()


def _locate(result: Json, report: Report, script: str) -> None:
    """Gives each finding about a column the line of the script that computes or writes it."""
    for entry in (entry for key in ("removed", "unverified", "changed", "spreads") for entry in result[key]):
        evidence = report.evidence_of(entry["dataset"], entry["column"])
        lines = (one.line for one in evidence if isinstance(one, Quote) and one.file == script and not one.cell)
        entry["line"] = next(lines, 1)


def _deployed(server: Server, options: argparse.Namespace) -> Json:
    name = folder.load(options.path, name=options.job).job.name
    script = None if options.job or options.path.is_dir() else options.path.name
    query = {"name": options.job or name, "script": script, "account": options.account, "region": options.region}
    deployed = server.get("check/job/", **query)
    if "argument_sets" not in deployed:
        raise Refusal(f"{options.server} does not seem to be a Headwater server.")
    if not all("overridden" in one for one in deployed["argument_sets"]):
        raise Refusal("The server has an earlier version of Headwater. Use the same version here.")
    if script and not deployed["known"]:  # or a misnamed file would pass as a new job that breaks nothing
        raise Refusal(f"No job is named {name} or has the script {script}: name the job, new or not, with --job.")
    others = {uri.replace("!", "/").rpartition("/")[2] for uri in deployed["files"]}
    if options.path.is_file() and options.path.name in others - {deployed["script"].rpartition("/")[2]}:
        raise Refusal(f"{options.path.name} is not the script of {deployed['name']}: give a bundle, or use --py-files.")
    return deployed


def _bundles(server: Server, deployed: Json, options: argparse.Namespace) -> Iterator[tuple[Json, Bundle, Json]]:
    """Yields each deployed argument set, the new version's bundle for it, and the arguments that it overrides."""
    definition, runs = folder.definition(options.path, options.job), folder.runs(options.path, options.job)
    account, region = (deployed["account"], deployed["region"]) if deployed["account"].strip("0") else (None, None)
    hints = hints_of(deployed["name"], map(NamedHint.from_json, deployed.get("hints", ())))
    for one in sets_to_check(definition, runs, deployed["argument_sets"], dict(options.arg)):
        local = folder.load(options.path, one.arguments, options.catalog, options.py_files, options.job)
        libraries = {"--extra-py-files": local.job.arguments["--extra-py-files"]} if options.py_files else {}
        job = replace(
            local.job,
            name=deployed["name"],
            arguments={**one.arguments, **libraries},
            command=local.job.command if options.path.is_dir() else deployed["command"],
            dialect=deployed.get("dialect") or local.job.dialect,
            dated=tuple(one.stored["dated"]),
            withheld=tuple(name for name in one.withheld if name not in libraries),
        )
        lookups = GivenOrDeployed(local.lookups, server, deployed, one.stored)
        yield one.stored, Bundle(job, lookups, account, region, hints=hints), dict(one.given)


def _merged(results: list[Json]) -> Json:
    """One result for all of a job's argument sets."""
    merged = results[0]
    for result in results[1:]:
        for key, value in result.items():
            if isinstance(value, list):
                merged[key] += [item for item in value if item not in merged[key]]
            elif isinstance(value, bool):
                merged[key] = (merged[key] and value) if key == "safe" else (merged[key] or value)
    return merged


def _notes(result: Json, deployed: Json, unknown_arguments: set[str]) -> Iterator[str]:
    if not deployed["known"]:
        yield "The server has no job of this name, so it is treated as new."
    elif not result["known"]:
        yield "The server has not analysed this job yet, so there is nothing to compare with."
    if deployed["analyser"] != VERSION:
        yield "The server has another version of the analyser, which may explain some differences."
    elif result["outdated"]:
        yield "An earlier version of Headwater analysed the deployed job. Scan or import it again for an exact answer."
    if unknown_arguments and result["gaps"]:
        yield f"The server keeps no value of {', '.join(sorted(unknown_arguments))}. Give it with --arg."
    withheld = {uri.partition("!")[0] for uri, text in deployed["files"].items() if text is None}
    causes = {gap.get("root_cause", "").partition("!")[0] for gap in result["gaps"]}
    if missed := sorted(uri for uri in withheld if root_cause(GapCode.MISSING_FILE, uri) in causes):
        yield f"Give {', '.join(missed)} in a bundle or with --py-files, or use a token that may read code."
    if result.get("unscanned") and (result["removed"] or result["unverified"] or result["changed"]):
        yield f"Readers may be missing from what is not scanned: {', '.join(result['unscanned'])}."
