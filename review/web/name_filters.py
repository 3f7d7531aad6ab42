"""Defines the filters that take the name of a dataset, a column or a job, in any form that the store reads."""

from typing import Any

from django.db.models import Q, QuerySet

from lineage import store
from lineage.models import Job
from lineage.store.fields import split_column
from lineage.store.names import job_choices, jobs_called
from lineage.store.names.columns import known_columns
from lineage.store.names.jobs import unknown_job
from lineage.store.names.spelling import split_id, tidied
from review.models import User
from review.web.access import caller
from review.web.errors import in_field
from review.web.filters import Text

Rows = QuerySet[Any]


class NameFilter(Text):
    HELP = ""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{"help_text": self.HELP, **options})

    def filter(self, rows: Rows, text: str) -> Rows:
        if not text:
            return rows
        parameter = next(name for name, one in self.parent.filters.items() if one is self)
        with in_field(parameter):
            return self.narrow(rows, text, caller(self.parent.request))

    def narrow(self, rows: Rows, text: str, user: User) -> Rows:
        raise NotImplementedError


class DatasetName(NameFilter):
    """If the text names a column, and the rows have one in `column`, only that column's rows are kept."""

    HELP = "A dataset's name or id."

    def __init__(self, *arguments: Any, column: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.column = column

    def narrow(self, rows: Rows, text: str, user: User) -> Rows:
        node, column = store.find_place(text, user.scope)
        rows = rows.filter(**{f"{self.field_name}__in": node.all_names()})
        if not (column and self.column):
            return rows
        return self.at_column(rows, *split_column(column, known_columns(node)))

    def at_column(self, rows: Rows, column: str, field: str) -> Rows:
        """A row without a column is about all of them."""
        return rows.filter(**{f"{self.column}__in": [column, ""]})


class JobName(NameFilter):
    """Keeps the rows of every job of that name. Programs rely on a name that no job has matching nothing."""

    HELP = "A job's whole name."

    def narrow(self, rows: Rows, text: str, user: User) -> Rows:
        return rows.filter(**{f"{self.field_name}__in": self.jobs(text, user)})

    def jobs(self, text: str, user: User) -> QuerySet[Job]:
        found = jobs_called(text, user.scope)
        if len({job.name for job in found}) > 1:
            raise store.Ambiguous("jobs", tidied(text), job_choices(found, user.scope))
        return Job.objects.filter(pk__among=[job.pk for job in found])


class JobSearch(JobName):
    """For a field that a person types in. A text that is in no job's name is refused with choices."""

    HELP = "A job's name or id. If no job has that name, the jobs that have it in theirs."

    def jobs(self, text: str, user: User) -> QuerySet[Job]:
        if found := jobs_called(text, user.scope):
            return Job.objects.filter(pk__among=[job.pk for job in found])
        having = Job.objects.within(user.scope).filter(name__icontains=tidied(text))
        if not having.exists():
            raise unknown_job(text, user.scope)
        return having


class PartOfJobName(NameFilter):
    HELP = "Part of a job's name."

    def narrow(self, rows: Rows, text: str, user: User) -> Rows:
        return rows.filter(job_having(text, f"{self.field_name}__".removeprefix("pk__")))


def job_having(text: str, path: str = "job__") -> Q:
    name, id = split_id(tidied(text))
    picked = Q((f"{path}pk", id), (f"{path}name__iexact", name)) if id else Q()
    return Q((f"{path}name__icontains", tidied(text))) | picked
