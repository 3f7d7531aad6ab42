"""Adds, suggests, accepts and withdraws hints. Each change queues the jobs that it concerns."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from lineage.analysis.hints import KEY, HintKind
from lineage.analysis.redaction import redact
from lineage.hints.content import Invalid, checked_rows
from lineage.hints.drafts import Draft
from lineage.hints.queue import queue_jobs_of
from lineage.models import Hint
from lineage.models.hints import HintQuerySet
from lineage.store import Refused
from lineage.store.locks import lock_names


def add(draft: Draft, *, author: str, reason: str) -> tuple[Hint, list[Hint]]:
    """Returns the hint, and the earlier ones that it replaces."""
    with lock_names():
        hint = _save(draft, Hint.State.SUGGESTED, reason)
        return hint, _activate(hint, author, reason)


def suggest(draft: Draft, *, by: str, reason: str) -> Hint | None:
    """Stores a suggestion, unless the same has been suggested, given, dismissed or withdrawn before."""
    with lock_names():
        alike = [one for one in _about_the_same(draft.hint) if _covers(one, draft)]
        if any(one.content == draft.hint.content for one in alike):
            return None
        Hint.objects.filter(pk__in=[one.pk for one in alike], state=Hint.State.SUGGESTED, suggested_by=by).delete()
        draft.hint.suggested_by = by
        return _save(draft, Hint.State.SUGGESTED, reason)


def accept(hint: Hint, *, author: str, reason: str = "") -> list[Hint]:
    """Whoever accepts a suggestion is its author. Returns the hints that it replaces."""
    with lock_names():
        hint.refresh_from_db()
        if hint.state != Hint.State.SUGGESTED:
            raise Refused(f"This hint is {hint.state}, so it cannot be accepted.")
        return _activate(hint, author, reason or hint.reason)


@transaction.atomic
def withdraw(hint: Hint, *, author: str) -> None:
    """Ends a hint, or dismisses a suggestion."""
    hint.state = Hint.objects.select_for_update().get(pk=hint.pk).state
    if hint.state not in (Hint.State.ACTIVE, Hint.State.SUGGESTED):
        raise Refused(f"This hint is {hint.state} already.")
    hint.state = Hint.State.WITHDRAWN if hint.state == Hint.State.ACTIVE else Hint.State.DISMISSED
    hint.ended_by, hint.ended_at = author, timezone.now()
    hint.save(update_fields=["state", "ended_by", "ended_at"])
    if hint.state == Hint.State.WITHDRAWN:
        queue_jobs_of(hint)


def _save(draft: Draft, state: str, reason: str) -> Hint:
    hint = draft.hint
    hint.state, hint.reason, hint.created_at = state, redact(reason), timezone.now()
    hint.save()
    hint.jobs.set(draft.jobs)
    return hint


def _activate(hint: Hint, author: str, reason: str) -> list[Hint]:
    draft = Draft(hint, [*hint.jobs.all()])
    rivals = [one for one in _about_the_same(hint).exclude(pk=hint.pk) if _covers(hint, Draft(one, [*one.jobs.all()]))]
    replaced = [one for one in rivals if one.state == Hint.State.ACTIVE]
    if hint.kind == HintKind.ROWS:
        for earlier in (one for one in _about_the_same(hint).active().order_by("-pk") if _covers(one, draft)):
            hint.content = {"rows": _with_earlier_columns(hint.content["rows"], earlier)}
            break
    hint.state, hint.author, hint.reason, hint.created_at = Hint.State.ACTIVE, author, redact(reason), timezone.now()
    hint.save()
    for earlier in rivals:
        if earlier.state in (Hint.State.ACTIVE, Hint.State.SUGGESTED):
            withdraw(earlier, author=author)
    queue_jobs_of(hint)
    return replaced


def _with_earlier_columns(rows: list[dict[str, object]], earlier: Hint) -> list[dict[str, object]]:
    """Two lists of values do not say which belong to one row, and to try every pair would invent edges."""
    before = earlier.content["rows"]
    if before[0].keys() & rows[0].keys():
        return rows
    if len(before) > 1 and len(rows) > 1:
        names = " and ".join(f"`{name}`" for name in (*before[0], *rows[0]))
        raise Invalid(
            f"Hint {earlier.pk} gives other columns of this table. Give `rows` with {names} together.", field="values"
        )
    return checked_rows([old | new for old in before for new in rows])


def _about_the_same(hint: Hint) -> HintQuerySet:
    if hint.dataset:
        return Hint.objects.filter(dataset__in=hint.dataset.all_names())
    same = Q(subject=hint.subject)
    if hint.kind == HintKind.PARAMETER:  # its JSON gives all the keys in it
        same |= Q(subject__startswith=hint.subject + ("." if KEY in hint.subject else KEY))
    return Hint.objects.filter(same, kind=hint.kind, account=hint.account, region=hint.region)


def _covers(hint: Hint, other: Draft) -> bool:
    """Whether a stored hint holds for every job that the other does."""
    if hint.scope == Hint.Scope.DATASET:
        return hint.accounts is None or (other.hint.accounts is not None and {*other.hint.accounts} <= {*hint.accounts})
    return hint.scope == Hint.Scope.ACCOUNT or (bool(other.jobs) and {*other.jobs} <= {*hint.jobs.all()})
