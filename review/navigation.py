"""The side bar. A new screen adds a line."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from review.models import User
from review.roles import Permission


@dataclass(frozen=True)
class Link:
    label: str
    route: str
    needs: Permission = Permission.VIEW


SECTIONS: dict[str, list[Link]] = {
    "Review": [
        Link("Overview", "overview"),
        Link("Queue", "queue"),
        Link("Gaps", "gaps"),
        Link("Drift", "drifts"),
        Link("Policies", "policies"),
        Link("Audit log", "audit"),
    ],
    "Explore": [
        Link("Ask", "ask"),
        Link("Graph", "graph"),
        Link("Impact", "impact"),
        Link("Tags", "tags"),
        Link("History", "history"),
        Link("Datasets", "datasets"),
        Link("Assets", "assets"),
        Link("Export", "export"),
    ],
    "Estate": [
        Link("Jobs", "jobs"),
        Link("Runs", "runs"),
        Link("Job order", "workflows"),
        Link("Accounts", "accounts"),
        Link("Scans", "scans"),
        Link("Runtime events", "events"),
        Link("Spark agents", "agents"),
    ],
    "System": [
        Link("Status", "status", Permission.ADMINISTER),
        Link("Model", "model"),
        Link("Graph store", "graph-store", Permission.ADMINISTER),
        Link("People", "people", Permission.ADMINISTER),
        Link("Purge", "purge", Permission.ADMINISTER),
        Link("API tokens", "tokens"),
    ],
}


def context(request: HttpRequest) -> dict[str, Any]:
    """Gives every template `navigation`, and `may`, as in `{% if may.decide %}`."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    navigation = {
        section: [(link.label, reverse(link.route)) for link in links if user.may(link.needs)]
        for section, links in SECTIONS.items()
    }
    above = [url for links in navigation.values() for _, url in links if url != "/" and request.path.startswith(url)]
    return {
        "me": user,
        "may": {permission.name.lower(): user.may(permission) for permission in Permission},
        "navigation": {section: links for section, links in navigation.items() if links},
        "current_link": max(above, key=len, default=request.path),
    }
