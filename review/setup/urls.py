"""The route of the setup page."""

from django.urls import path

from review.setup import pages

urlpatterns = [path("setup/", pages.setup, name="setup")]
