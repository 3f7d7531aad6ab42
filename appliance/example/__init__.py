"""Loads the example for `make run`: a shop's twelve Glue jobs, between its database and a dashboard and a model.

`jobs.json`, `catalog.json`, `connections.json` and `services.json` are what AWS would return, and `s3/` holds the code.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import transaction

from appliance.example import services
from lineage import store
from lineage.analysis.sandbox import Analyser
from lineage.connectors.folder.importer import Importer
from lineage.models import Job, Relationship, Source, Verdict
from review.models import Decision
from review.people import credentials
from review.workbench import deciding

ESTATE = Path(__file__).parent
ACCOUNT, REGION, ACTOR = "111122223333", "eu-west-1", "example"
LEFT_TO_REVIEW = ("churn_features", "clean_sessions", "marketing_audience")
PERSONAL_DATA = {
    "raw.customers": ("first_name", "last_name", "email", "phone", "birth_date"),
    "raw.web_events": ("ip_address",),
}


def load() -> str:
    """Analyses the estate and reviews most of it, and says how to sign in.

    It is loaded only once, so that it undoes no later import, and never into a store that has scanned real accounts.
    """
    if not Source.objects.exists() and not Decision.objects.filter(actor=ACTOR).exists():
        with tempfile.TemporaryDirectory() as folder, Analyser() as analyser:
            importer = Importer(analyser, ACCOUNT, REGION)
            jobs = [importer.add(bundle)[0] for bundle in bundles(Path(folder))]
            list(importer.settle())
            jobs += services.load(analyser, ACCOUNT, REGION)
        _review([job for job in jobs if job.name not in LEFT_TO_REVIEW])
    password = credentials.password_for("admin", "admin")
    return (
        f"Sign in as admin with the password {password} (new at each start).\n"
        f"Other commands use this store with HEADWATER_HOME={settings.HEADWATER_HOME}"
    )


def bundles(folder: Path) -> Iterator[Path]:
    """Writes each job into `folder` as a bundle."""
    for job in json.loads((ESTATE / "jobs.json").read_bytes())["Jobs"]:
        bundle = folder / job["Name"]
        shutil.copytree(ESTATE, bundle, ignore=shutil.ignore_patterns("__*", "jobs.json", "services.*"))
        (bundle / "job.json").write_text(json.dumps({"Job": job}))
        yield bundle


@transaction.atomic
def _review(jobs: list[Job]) -> None:
    pending = Relationship.objects.filter(job__in=jobs, status=Verdict.PENDING)
    decision = Decision(actor=ACTOR, verdict=Verdict.CONFIRMED, comment="Confirmed when the example was loaded.")
    deciding.make(decision, deciding.items_of(pending, Verdict.CONFIRMED))
    for name, columns in PERSONAL_DATA.items():
        for column in columns:
            store.add_tag("PII", store.find_dataset(name, [ACCOUNT]), column, ACTOR)
