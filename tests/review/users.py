"""The people and accounts that the tests share."""

from rest_framework.test import APIClient

from review.models import User

BANK, SHOP = "111111111111", "222222222222"
PASSWORD = "a long enough phrase"


def person(role, accounts=None, **fields):
    name = "-".join([role, *(accounts or ()), *fields])
    user, created = User.objects.get_or_create(username=name, defaults={"role": role, "accounts": accounts, **fields})
    if created:
        user.set_password(PASSWORD)
        user.save()
    return user


def bearer(secret):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
    return client
