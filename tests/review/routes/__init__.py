"""Who may use each route. Each module here is one area's table, as `ROUTES`; test_routes.py checks them all."""

from collections.abc import Callable
from dataclasses import dataclass, field

ADMINS = frozenset({"admin"})
STEWARDS = ADMINS | {"steward"}
READERS = STEWARDS | {"viewer"}
SENDERS = ADMINS | {"ingest"}
ANYONE = READERS | SENDERS | {"anonymous"}


@dataclass(frozen=True)
class Route:
    name: str
    allowed: dict[str, frozenset[str]]
    """The roles for each method. Any other method must be refused."""
    args: Callable = lambda world: ()
    """Gives the path's arguments: objects of the `World`, or new ones. They must be in the account BANK."""
    query: Callable = lambda world: {}
    """Gives what a GET needs to answer 200."""
    body: Callable = lambda world: {}
    """Gives a valid body, which the test of bad input spoils one field at a time."""
    grows: bool = field(default=False)
    """Set where the queries may rise with the estate, as those of a traversal do with its depth."""
    personal: bool = field(default=False)
    """Set where the object is someone else's own, which only an admin finds."""


def route(name, args=None, *, query=None, body=None, grows=False, personal=False, **allowed):
    """As in `route("api-job", lambda world: [world.job.pk], GET=READERS)`. A string names an object of the world."""
    given = {"args": (lambda world: [getattr(world, args).pk]) if isinstance(args, str) else args}
    given |= {"query": query, "body": body}
    return Route(name, allowed, grows=grows, personal=personal, **{key: value for key, value in given.items() if value})
