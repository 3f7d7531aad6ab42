"""Analyse a repository, or bundles, scripts or SQL files, into the store."""

import argparse
import re
from pathlib import Path

from appliance.commands.analyze import add_repository_options
from appliance.errors import Refusal, print_error
from appliance.store import open_store, publish, suggest_tags
from lineage.analysis import folder
from lineage.analysis.bundle import BundleError
from lineage.analysis.reporting.formats import printable
from lineage.analysis.sandbox import Analyser


def configure(parser: argparse.ArgumentParser) -> None:
    what = "a repository, a bundle, a folder of bundles, or a file"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=what)
    what = "default 000000000000, or the account that has a repository's jobs already"
    parser.add_argument("--account", type=str.strip, metavar="A", help=what)
    parser.add_argument("--region", type=str.strip, metavar="R", help="default us-east-1, or that account's")
    parser.add_argument("--name", type=str.strip, help="a name for the job, if another job already has its own")
    parser.add_argument("--replace", action="store_true", help="treat it as a new version of the job with that name")
    add_repository_options(parser)
    parser.set_defaults(arg=[], catalog=None, py_files=[])


def run(options: argparse.Namespace) -> int:
    """A path or a job that cannot be imported is skipped, and makes the exit status 2."""
    account, region = _place(options)
    paths = [bundle for given in options.paths for bundle in _bundles(given)]
    if options.name is not None and (len(paths) > 1 or not options.name or folder.is_repository(paths[0])):
        raise Refusal("--name takes a name for one job, so give one bundle or file with it.")
    status = 0
    with open_store(), Analyser() as analyser:
        from lineage.connectors.folder.importer import Importer
        from lineage.connectors.repository.importing.environments import DEFAULT_REGION
        from lineage.ingest.events import inbox
        from lineage.ingest.jobs.refresh import SCANNED_CATALOG
        from lineage.models import NO_ACCOUNT
        from lineage.signals import batch
        from lineage.store import Refused

        importer = Importer(analyser, account or NO_ACCOUNT, region or DEFAULT_REGION)
        with batch():
            for path in paths:
                try:
                    if not folder.is_repository(path):
                        print(*importer.add(path, options.name, same=options.replace), sep=": ", flush=True)
                    elif not _import_repository(path, options, account, region):
                        status = 2
                except (BundleError, Refused) as refusal:
                    print_error(refusal)
                    status = 2
            for job, outcome in importer.settle():
                print(f"{job}: {outcome}")
            if importer.kept_catalog:
                print(SCANNED_CATALOG)
            inbox.rematch()
        publish()
        suggest_tags()
    return status


def _place(options: argparse.Namespace) -> tuple[str | None, str | None]:
    account = options.account and options.account.replace("-", "")  # the console shows 1234-5678-9012
    region = options.region and options.region.lower()
    if account is not None and not re.fullmatch(r"[0-9]{12}", account):
        raise Refusal(f"--account must be an AWS account id of 12 digits, not {options.account!r}.")
    if region is not None and not re.fullmatch(r"[a-z]{2,4}(-[a-z]{1,12}){1,2}-[0-9]{1,2}", region):
        raise Refusal(f"--region must be written as in eu-west-1, not {options.region!r}.")
    return account, region


def _bundles(path: Path) -> list[Path]:
    """A repository may have a `job.json` of its own in a folder. That is no bundle, since it lacks the job's files."""
    inside = [] if (path / "job.json").exists() else sorted(job.parent for job in path.glob("*/job.json"))
    is_of_bundles = any((one / "s3").is_dir() for one in inside) or not any(
        file.suffix in (".py", ".scala", ".sql", ".tf") for file in (path.rglob("*") if inside else ())
    )
    return inside if inside and is_of_bundles else [path]


def _import_repository(path: Path, options: argparse.Namespace, account: str | None, region: str | None) -> bool:
    """Returns whether every job was imported."""
    from appliance import repositories
    from lineage.connectors.repository.importing.importer import RepositoryImport

    repository, results = repositories.analysed(path, options)
    repositories.print_problems(repository)
    environment, is_whole = repositories.environment(options), True
    for line in RepositoryImport(path, environment, repository, results, options.replace).run(account, region):
        if line.is_refusal:
            print_error(printable(line.text))
            is_whole = False
        else:
            print(printable(line.text), flush=True)
    if not results:
        raise repositories.no_job(path)
    return is_whole
