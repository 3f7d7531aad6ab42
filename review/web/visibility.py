from typing import Any

from review.models import User
from review.roles import Permission


def visible_to(answer: Any, user: User) -> Any:
    """An answer without what is other accounts', however deep it is.

    Someone who may not read source code learns where evidence stands, and not what it says.
    """
    answer = user.visibility.json(answer)
    return answer if user.may(Permission.READ_CODE) else _without_snippets(answer)


def _without_snippets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "" if key == "snippet" else _without_snippets(inner) for key, inner in value.items()}
    return [_without_snippets(inner) for inner in value] if isinstance(value, list | tuple) else value
