from typing import Any

from review.models import User
from review.roles import Permission


def shown(answer: Any, user: User) -> Any:
    """Someone who may not read source code learns where evidence stands, and not what it says, however deep it is."""
    return answer if user.may(Permission.READ_CODE) else _without_snippets(answer)


def _without_snippets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "" if key == "snippet" else _without_snippets(inner) for key, inner in value.items()}
    return [_without_snippets(inner) for inner in value] if isinstance(value, list | tuple) else value
