from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from lineage.signals import proposed


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from review.audit import triggers

        pre_migrate.connect(triggers.before_migrating, self)
        post_migrate.connect(triggers.install, self)
        proposed.connect(run_policies)


def run_policies(**proposal: Any) -> None:
    from review.policies import running  # it brings the graph's driver, which most commands have no use for

    running.run_all(proposal["relationships"])
