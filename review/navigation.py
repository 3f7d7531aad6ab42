"""Defines the side bar's menu, and gives every template the user's permissions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from review.models import User
from review.roles import Permission


@dataclass(frozen=True)
class MenuItem:
    label: str
    route: str
    needs: Permission = Permission.VIEW

    @cached_property
    def url(self) -> str:
        return reverse(self.route)


SECTIONS: dict[str, list[MenuItem]] = {
    "Review": [
        MenuItem("Overview", "overview"),
        MenuItem("Queue", "queue"),
        MenuItem("Gaps", "gaps"),
        MenuItem("Drift", "drifts"),
        MenuItem("Owners", "owners"),
        MenuItem("Policies", "policies"),
        MenuItem("Audit log", "audit"),
    ],
    "Explore": [
        MenuItem("Ask", "ask"),
        MenuItem("Graph", "graph"),
        MenuItem("Impact", "impact"),
        MenuItem("Tags", "tags"),
        MenuItem("History", "history"),
        MenuItem("Datasets", "datasets"),
        MenuItem("Assets", "assets"),
        MenuItem("Export", "export"),
    ],
    "Estate": [
        MenuItem("Jobs", "jobs"),
        MenuItem("Runs", "runs"),
        MenuItem("Job order", "workflows"),
        MenuItem("Accounts", "accounts"),
        MenuItem("Scans", "scans"),
        MenuItem("Runtime events", "events"),
        MenuItem("Spark agents", "agents"),
    ],
    "System": [
        MenuItem("Status", "status", Permission.ADMINISTER),
        MenuItem("Model", "model"),
        MenuItem("Graph store", "graph-store", Permission.ADMINISTER),
        MenuItem("People", "people", Permission.ADMINISTER),
        MenuItem("Purge", "purge", Permission.ADMINISTER),
        MenuItem("Notifications", "notifications"),
        MenuItem("API tokens", "tokens"),
    ],
}


def context(request: HttpRequest) -> dict[str, Any]:
    """Gives every template `navigation`, and `may`, as in `{% if may.decide %}`."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    may = {permission: user.may(permission) for permission in Permission}
    navigation = {
        section: [(link.label, link.url) for link in links if may[link.needs]] for section, links in SECTIONS.items()
    }
    above = [url for links in navigation.values() for _, url in links if url != "/" and request.path.startswith(url)]
    return {
        "me": user,
        "may": {permission.name.lower(): granted for permission, granted in may.items()},
        "navigation": {section: links for section, links in navigation.items() if links},
        "current_link": max(above, key=len, default=request.path),
    }
