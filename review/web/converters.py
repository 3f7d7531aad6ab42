from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    """`<id:pk>`: a number that fits the database's 64 bits."""

    regex = "[0-9]{1,18}"
