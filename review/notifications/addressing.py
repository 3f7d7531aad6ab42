"""Stores notices, with an entry for each subscription that they concern."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from lineage.models import Dataset, Job
from lineage.owners import Owners, Ownership
from review.models import Entry, Notice, Subscription, Topic
from review.notifications.recipients import Recipient, recipients_of

KEPT_PER_ACCOUNT = 5
"""Of a recipient's things that a notice concerns. Each account has some, since any may be hidden when it is sent."""


@dataclass(frozen=True, slots=True)
class Change:
    """An unsaved notice, with the ids of what it concerns, nearest first."""

    notice: Notice
    datasets: Sequence[int]
    jobs: Sequence[int]


@dataclass(frozen=True, slots=True)
class Batch:
    changes: Sequence[Change]
    remember: Callable[[], object] = lambda: None
    """Marks the changes as known, where their notices do not."""

    def entries(self) -> list[Entry]:
        """Returns unsaved entries. It only reads, so that the transaction which saves them is short."""
        recipients = [one for one in recipients_of(Subscription.objects.all()) if not one.obstacle]
        datasets, jobs = _owned(self.changes)
        entries = []
        for change in self.changes:
            their_datasets, their_jobs = datasets.by_owner(change.datasets), jobs.by_owner(change.jobs)
            for recipient in (one for one in recipients if _wants(one.subscription, change.notice)):
                entry = Entry(notice=change.notice, subscription=recipient.subscription)
                for owner in sorted(recipient.owners):
                    entry.datasets += their_datasets.get(owner, ())
                    entry.jobs += their_jobs.get(owner, ())
                if entry.datasets or entry.jobs or _is_told_anyway(recipient, change.notice):
                    if change.notice.topic == Topic.SCANS:  # it concerns the whole account
                        entry.datasets, entry.jobs = [], []
                    entries.append(entry)
        return entries

    def save(self, entries: Sequence[Entry]) -> None:
        """Call it in a transaction."""
        Notice.objects.bulk_create((change.notice for change in self.changes), batch_size=500)
        subscribed = set(Subscription.objects.values_list("pk", flat=True))
        Entry.objects.bulk_create((entry for entry in entries if entry.subscription_id in subscribed), batch_size=500)
        self.remember()


def _wants(subscription: Subscription, notice: Notice) -> bool:
    return notice.topic in subscription.topics and subscription.created_at <= notice.at


def _is_told_anyway(recipient: Recipient, notice: Notice) -> bool:
    return recipient.is_told_of_any_scan if notice.topic == Topic.SCANS else recipient.subscription.owner is None


@dataclass(frozen=True, slots=True)
class _Owned:
    """Some datasets, or some jobs."""

    ownerships: Mapping[int, Ownership]
    accounts: Mapping[int, str]

    def by_owner(self, ids: Iterable[int]) -> dict[int, list[int]]:
        kept, counts = defaultdict(list), Counter[tuple[int, str]]()
        for pk in dict.fromkeys(ids):
            if (ownership := self.ownerships.get(pk)) and ownership.owner:
                counts[group := (ownership.owner.pk, self.accounts[pk])] += 1
                if counts[group] <= KEPT_PER_ACCOUNT:
                    kept[ownership.owner.pk].append(pk)
        return kept


def _owned(changes: Sequence[Change]) -> tuple[_Owned, _Owned]:
    datasets = Dataset.objects.filter(pk__among={pk for change in changes for pk in change.datasets})
    rows = list(datasets.values_list("pk", "merged_into", "account"))
    jobs = dict(Job.objects.filter(pk__among={pk for one in changes for pk in one.jobs}).values_list("pk", "account"))
    owners = Owners()
    of_nodes = owners.of_datasets({into or pk for pk, into, _ in rows})
    of_names = {pk: of_nodes[into or pk] for pk, into, _ in rows if (into or pk) in of_nodes}
    return _Owned(of_names, {pk: account for pk, _, account in rows}), _Owned(owners.of_jobs(jobs.keys()), jobs)
