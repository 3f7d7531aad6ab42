"""Says which hints hold for a job."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.db.models import Q

from lineage.analysis import hints
from lineage.analysis.naming.symbols import ACCOUNT, REGION
from lineage.models import Accounts, Dataset, Hint, ImportedJob, Job, Repository


def hints_for(job: Job) -> tuple[hints.Hint, ...]:
    """Those for the job itself come before those for its account, and newer ones before older."""
    return tuple(
        one
        for hint in _active_at(job.account, job.region)
        if job not in hint.overruled_in.all() and (hint.scope != Hint.Scope.JOBS or job in hint.jobs.all())
        for one in _under_each_name(hint, job.account, job.region)
    )


def hints_by_name(account: str, region: str, scope: Accounts = None) -> list[hints.NamedHint]:
    """For a repository or a check, which know a job only by its name, and may have symbols in their datasets' names."""
    if not (active := _active_at(account, region, scope)):
        return []
    imported = dict(
        ImportedJob.objects.filter(job__account=account, job__region=region).values_list("job", "outline__name")
    )
    repositories = Repository.objects.filter(account=account, region=region).values_list("symbols", flat=True)
    symbols = {stored: own for forms in repositories for own, stored in forms.items()} | {
        account: ACCOUNT,
        region: REGION,
    }

    def names(jobs: Iterable[Job]) -> list[str]:
        here = [job for job in jobs if (job.account, job.region) == (account, region)]
        return sorted({name for job in here for name in (job.name, imported.get(job.pk, job.name))})

    found = []
    for hint in active:
        only = names(hint.jobs.all()) if hint.scope == Hint.Scope.JOBS else None
        for one in _under_each_name(hint, account, region, scope):
            symbolic = one.subject
            for stored, own in symbols.items():
                symbolic = symbolic.replace(stored, own)
            for subject in dict.fromkeys((one.subject, symbolic)):
                found.append(hints.NamedHint(replace(one, subject=subject), only, names(hint.overruled_in.all())))
    return found


def _active_at(account: str, region: str, scope: Accounts = None) -> list[Hint]:
    if not Hint.objects.exists():
        return []
    of_jobs, of_datasets = Q(dataset=None, account=account, region=region), Q(dataset__isnull=False, contradiction="")
    rows = Hint.objects.within(scope).active().filter(of_jobs | of_datasets).select_related("dataset__merged_into")
    rows = rows.prefetch_related("jobs", "overruled_in", "dataset__aliases", "dataset__merged_into__aliases")
    allowed = (hint for hint in rows if hint.accounts is None or account in hint.accounts)
    return sorted(allowed, key=lambda hint: (hint.scope != Hint.Scope.JOBS, -hint.created_at.timestamp()))


def _under_each_name(hint: Hint, account: str, region: str, scope: Accounts = None) -> Iterator[hints.Hint]:
    if not hint.dataset:
        yield hint.for_analyser()
        return
    node = hint.dataset.node
    names: Iterable[Dataset] = (node, *node.aliases.all()) if scope is None else node.all_names().within(scope)
    for name in names:
        if name.region in ("", region):
            yield hint.for_analyser(name.name, name.account if name.account not in ("", account) else None)
