"""Removes from a response whatever the user may not see: other accounts' names, and source code."""

from typing import Any

from review.models import User
from review.roles import Permission


def visible_to(answer: Any, user: User) -> Any:
    """Returns the answer without anything that belongs to other accounts, at any depth.

    Someone who may not read source code sees the location of evidence, but not its text.
    """
    answer = user.visibility.json(answer)
    return answer if user.may(Permission.READ_CODE) else _without_snippets(answer)


def _without_snippets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "" if key == "snippet" else _without_snippets(inner) for key, inner in value.items()}
    return [_without_snippets(inner) for inner in value] if isinstance(value, list | tuple) else value
