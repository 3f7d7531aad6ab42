"""A compiled query gives what the ORM gives, from the data as it is at each call."""

import pytest
from django.db import connection

from lineage.models import Dataset, Job
from lineage.models.statements import compiled

pytestmark = pytest.mark.django_db
ODD = "it's 100% %s \\ {x}"


@compiled
def jobs_called(names, *, scope=None, prefix=""):
    return Job.objects.within(scope).filter(name__among=names, name__startswith=prefix).order_by("pk")


@compiled
def name_of(pk, others):
    return Job.objects.filter(pk=pk).exclude(pk__among=others).values_list("name", flat=True)


def job(name, account="1"):
    return Job.objects.create(account=account, region="r", name=name, tags={"of": name})


def test_each_call_reads_the_database_with_its_own_arguments():
    assert jobs_called(["a", "b"]) == []
    a, b = job("a"), job("b", "2")
    assert jobs_called(["a", "b"]) == [a, b] and jobs_called({"b"})[0].tags == {"of": "b"}
    assert jobs_called([]) == []
    Job.objects.filter(pk=a.pk).update(name="c")
    assert (name_of(a.pk, []), name_of(b.pk, [a.pk]), name_of(b.pk, [b.pk])) == (["c"], ["b"], [])


def test_each_scope_has_its_own_statement():
    a, b = job("a"), job("a", "2")
    for scope, seen in ((None, [a, b]), ({"1"}, [a]), (["2"], [b]), (frozenset(), []), ({"1"}, [a])):
        assert jobs_called(["a"], scope=scope) == seen


def test_text_stays_text_as_an_argument_and_as_a_constant():
    odd, _ = job(ODD, ODD), job("it's 1000", ODD)
    assert jobs_called([ODD, "it's 1000"], scope={ODD}, prefix="it's 100%") == [odd]


def test_a_query_that_depends_on_stored_data_is_refused():
    with pytest.raises(TypeError, match="stored data"):
        compiled(lambda: Job.objects.filter(pk__among=[one.job_id for one in Dataset.objects.all()]))()


def test_postgresql_prepares_only_the_compiled_queries():
    if connection.vendor != "postgresql":
        pytest.skip("SQLite keeps its statements by itself.")
    for number in range(8):
        name_of(number, []), Dataset.objects.filter(purpose="unprepared").exists()
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement, generic_plans FROM pg_prepared_statements")
        prepared = dict(cursor.fetchall())
    assert any("lineage_job" in text and plans >= 8 for text, plans in prepared.items())
    assert not any("unprepared" in text for text in prepared)
