"""Works out, as of now, whether each subscription may be sent anything, to which address, and about which accounts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from lineage.models import Accounts, Owner
from review.models import Channel, Subscription, Topic, User
from review.roles import Permission


@dataclass(frozen=True, slots=True)
class Recipient:
    subscription: Subscription
    owners: frozenset[int] = frozenset()
    """Those whose things they are told of."""
    accounts: list[str] | None = None
    user: User | None = None
    obstacle: str = ""
    """Why nothing is sent."""

    @property
    def address(self) -> str:
        owner = self.subscription.owner
        return owner.address if owner and self.subscription.channel.kind == Channel.Kind.EMAIL else ""

    @property
    def is_told_of_any_scan(self) -> bool:
        """Only an admin can mend a scan, and its account may have no owner."""
        administers = self.user is not None and self.user.may(Permission.ADMINISTER)
        wants = Topic.SCANS in self.subscription.topics and not self.obstacle
        return wants and (administers or self.subscription.owner is None)


def recipients_of(subscriptions: QuerySet[Subscription]) -> list[Recipient]:
    """It takes a fixed number of queries."""
    rows = list(subscriptions.select_related("channel", "owner").prefetch_related("owner__members", "owner__teams"))
    owners = [row.owner for row in rows if row.owner]
    names = {person.name.lower() for owner in owners for person in (owner, *owner.members.all())}
    users = User.objects.annotate(name=Lower("username")).filter(name__among=names)
    by_name = {user.username.lower(): user for user in users}
    return [_recipient(row, by_name) for row in rows]


def manages_channels(user: User) -> bool:
    return user.may(Permission.ADMINISTER) and user.scope is None


def person_of(user: User) -> Owner | None:
    return Owner.objects.filter(kind=Owner.Kind.PERSON, name__iexact=user.username).first()


def _recipient(subscription: Subscription, users: Mapping[str, User]) -> Recipient:
    channel, owner = subscription.channel, subscription.owner
    if owner is None:
        return Recipient(subscription, accounts=channel.accounts)
    if owner.kind == Owner.Kind.TEAM:
        # Every member reads a team's channel, so it is told only what all of them may see.
        members = (users.get(member.name.lower()) for member in owner.members.all())
        limits = [owner.accounts, *(member.accounts for member in members if member and member.is_active)]
        user, owners, obstacle = None, [owner], ""
    else:
        user = users.get(owner.name.lower())
        limits, obstacle = [user.accounts if user else []], _obstacle(user)
        owners = [owner, *(owner.teams.all() if subscription.with_teams else ())]
    accounts = common_accounts([channel.accounts, *limits])
    if channel.kind == Channel.Kind.EMAIL and not owner.address:
        obstacle = obstacle or "There is no email address."
    if accounts == []:
        obstacle = obstacle or "The channel and its readers have no account in common."
    return Recipient(subscription, frozenset(one.pk for one in owners), accounts, user, obstacle)


def _obstacle(user: User | None) -> str:
    if user is None:
        return "No user has this name."
    if not user.is_active:
        return "The user is deactivated."
    if not user.may(Permission.VIEW):
        return "The user's role may not see lineage."
    if user.vouched_until and user.vouched_until <= timezone.now():  # they may have left, as for their tokens
        return "The user must sign on again."
    return ""


def common_accounts(scopes: Iterable[Accounts]) -> list[str] | None:
    limited = [set(scope) for scope in scopes if scope is not None]
    return sorted(set.intersection(*limited)) if limited else None
