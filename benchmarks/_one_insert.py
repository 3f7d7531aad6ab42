"""Headwater's settings and routes, and one more route for `benchmarks.ingest`: the least that a durable one can do."""

from appliance.settings import *  # noqa: F403

ROOT_URLCONF = __name__


def one_insert(request):
    from django.db import connection
    from django.http import HttpResponse

    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO baseline (body) VALUES (%s)", [request.body.decode()])
    return HttpResponse()


one_insert.csrf_exempt = True


def __getattr__(name):
    """The routes need the models, which cannot be imported while this is read as the settings."""
    if name != "urlpatterns":
        raise AttributeError(name)
    from django.urls import include, path

    return [path("one-insert", one_insert), path("", include("appliance.urls"))]
