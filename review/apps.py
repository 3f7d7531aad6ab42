"""Connects the lineage store's signals to policies, inherited rulings, drift's records and the audit log's triggers."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate, post_save, pre_migrate

from lineage.signals import (
    analysed,
    batch_ended,
    drifted,
    hint_contradicted,
    inherited,
    last_decisions,
    proposed,
    scan_failed,
    stops_lapsed,
    tags_invalidated,
)

# The receivers import late: policies bring the graph's driver, which most commands have no use for.


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from review.audit import triggers

        pre_migrate.connect(triggers.before_migrating, self)
        post_migrate.connect(triggers.install, self)
        proposed.connect(run_policies)
        batch_ended.connect(judge_batch)
        batch_ended.connect(suggest_tags_after_scan)
        drifted.connect(record_drift)
        post_save.connect(add_person, "review.User")
        hint_contradicted.connect(audit_contradiction)
        scan_failed.connect(audit_failed_scan)
        stops_lapsed.connect(audit_lapsed_stops)
        last_decisions.connect(find_last_decisions)
        inherited.connect(copy_rulings)
        tags_invalidated.connect(ask_recheck)
        post_save.connect(ask_recheck, "lineage.TagInvalidation")
        analysed.connect(ask_recheck)  # which can open a gap or lower a confidence without changing an edge's status


def run_policies(**sent: Any) -> None:
    from review.policies import scheduling

    scheduling.on_proposal(sent["relationships"])


def judge_batch(**sent: Any) -> None:
    from review.policies import scheduling

    scheduling.on_batch_end(sent["batch"], sent["scan"])


def record_drift(**sent: Any) -> None:
    from review.inventory import drift_records

    drift_records.record(sent["changes"])


def add_person(**sent: Any) -> None:
    """Every user can own things."""
    from lineage.models import Owner

    if sent["created"]:
        name = sent["instance"].username
        Owner.objects.get_or_create(kind=Owner.Kind.PERSON, name__iexact=name, defaults={"name": name})


def audit_contradiction(hint: Any, contradiction: str, **_: Any) -> None:
    from review.models import AuditEvent

    AuditEvent.record("Headwater", "hint.contradicted", hint, account=hint.account, comment=contradiction, hint=hint.pk)


def audit_failed_scan(scan: Any, **_: Any) -> None:
    from review.models import AuditEvent

    AuditEvent.record("system:scan", "scan.failed", scan.source, account=scan.source.account, scan=scan.pk)


def audit_lapsed_stops(**sent: Any) -> None:
    from review.inventory import drift_records

    drift_records.record_lapsed_stops(sent["revisions"])


def suggest_tags_after_scan(**sent: Any) -> None:
    from lineage.suggested_tags.background import SUGGESTIONS

    if sent["scan"]:
        SUGGESTIONS.run_soon()


def find_last_decisions(**sent: Any) -> dict[int, int]:
    from review.workbench import inherited_rulings

    return inherited_rulings.last_by_a_person(sent["ids"])


def copy_rulings(**sent: Any) -> None:
    from review.workbench import inherited_rulings

    inherited_rulings.copy_rulings(sent["moves"])


def ask_recheck(**sent: Any) -> None:
    from review.models import Recheck

    Recheck.ask()
