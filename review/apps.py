from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from lineage.signals import proposed
        from review.policies.running import on_proposed

        proposed.connect(on_proposed)
