"""Configures the appliance's Django app."""

from django.apps import AppConfig


class ApplianceConfig(AppConfig):
    name = "appliance"

    def ready(self) -> None:
        from django_q.conf import Conf

        # django-q2 signs tasks with SECRET_KEY and drops those of another key, but workers on other hosts share only
        # the database. The signature guards nothing here: the queue is a table, beside schedules that are not signed.
        Conf.SECRET_KEY = "headwater-queue"
