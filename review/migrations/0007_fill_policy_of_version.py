"""Finds the policy of each stored version by its name, and the decisions by which the version sent edges back."""

from typing import Any

from django.db import migrations


def tie_versions(apps: Any, editor: Any) -> None:
    policies, versions, decisions = (
        apps.get_model("review", name).objects for name in ("Policy", "PolicyVersion", "Decision")
    )
    for policy in policies.all():
        versions.filter(actor=f"policy:{policy.name}").update(policy=policy)
    for version in versions.all():
        version.decisions.add(*decisions.filter(actor=version.actor, verdict="pending", comment__endswith=version.rule))


class Migration(migrations.Migration):
    dependencies = [("review", "0006_policy_of_version")]

    operations = [migrations.RunPython(tie_versions, migrations.RunPython.noop)]
