"""Spark's queries: each case is the SQL, its value edges and its influence edges."""

import pytest

from tests.analysis.sql.short import check, edges, sql

EXPRESSIONS = {
    "only a written cast that changes the type is one": (
        "SELECT CAST(id AS long) a, CAST(status AS varchar(5)) b, int(amount) c, try_cast(id AS int) d FROM orders",
        "orders.id > a rename; orders.status > b rename; orders.amount > c cast; orders.id > d cast",
    ),
    "to_date is a calculation, and date is a cast": (
        "SELECT to_date(placed_at) a, date(placed_at) b, to_timestamp(placed_at) c, (id) FROM orders",
        """orders.placed_at > a calculation; orders.placed_at > b cast; orders.placed_at > c calculation;
        orders.id > id direct""",
    ),
    "a unit of time is no column": (
        "SELECT timestampdiff(DAY, placed_at, now()) a, extract(year FROM placed_at) b FROM orders",
        "orders.placed_at > a calculation; orders.placed_at > b calculation",
    ),
    "a lambda's variable hides a column": (
        "SELECT transform(tags, id -> id || attrs['a']) t FROM events",
        "events.tags > t calculation; events.attrs > t calculation",
    ),
    "fields": (
        "SELECT e.geo.*, items[0].sku s FROM events e",
        "events.geo > lat calculation; events.geo > lon calculation; events.items > s calculation",
    ),
    "a lateral alias, unless a column has the name": (
        "SELECT amount AS x, x + 1 AS y, amount AS id, id AS z FROM orders",
        "orders.amount > x rename; orders.amount > y calculation; orders.amount > id rename; orders.id > z rename",
    ),
    "named windows": (
        """SELECT rank() OVER w r, sum(amount) OVER v s FROM orders
        WINDOW w AS (PARTITION BY status ORDER BY id), v AS w""",
        """orders.status > r calculation; orders.id > r calculation; orders.amount > s aggregation;
        orders.status > s aggregation; orders.id > s aggregation""",
    ),
    "an aggregate's filter": (
        "SELECT count(*) FILTER (WHERE id > 1) n, count(*) m, any(amount > 0) p FROM orders",
        "orders.id > n aggregation; orders.amount > p aggregation",
    ),
    "columns without an alias are named as Spark names them": (
        "SELECT substr(status, 1, 2), concat(status, '-'), id IS NULL, CAST(amount AS int) FROM orders",
        """orders.status > substr(status, 1, 2) calculation; orders.status > concat(status, -) calculation;
        orders.id > (id is null) calculation; orders.amount > amount cast""",
    ),
    "order and limit decide nothing": ("SELECT id FROM orders ORDER BY amount LIMIT 3", "orders.id > id direct"),
}
GROUPS = {
    "ordinals and aliases": (
        "SELECT upper(status) s, id + 1 k, sum(amount) t FROM orders GROUP BY 1, k",
        "orders.status > s calculation; orders.id > k calculation; orders.amount > t aggregation",
        "orders.status group; orders.id group",
    ),
    "a key means the column before the alias": (
        "SELECT max(amount) AS id FROM orders GROUP BY id HAVING id > 1",
        "orders.amount > id aggregation",
        "orders.id group; orders.id filter",
    ),
    "so does a column that an ordinal groups by": (
        "SELECT id AS k, max(amount) AS id FROM orders GROUP BY 1 HAVING id > 1",
        "orders.id > k rename; orders.amount > id aggregation",
        "orders.id group; orders.id filter",
    ),
    "HAVING means the alias, except in an aggregate": (
        "SELECT max(amount) AS id, min(amount) AS status FROM orders HAVING id > 1 AND max(status) > 'a'",
        "orders.amount > id aggregation; orders.amount > status aggregation",
        "orders.amount filter; orders.status filter",
    ),
    "ALL": (
        "SELECT status, 1 + sum(amount) t FROM orders GROUP BY ALL",
        "orders.status > status direct; orders.amount > t aggregation",
        "orders.status group",
    ),
    "grouping sets": (
        """SELECT status, grouping(id) g, grouping__id h FROM orders
        GROUP BY status, ROLLUP (id), GROUPING SETS ((amount), ())""",
        "orders.status > status direct",
        "orders.status group; orders.id group; orders.amount group",
    ),
    "time windows": (
        "SELECT window.start FROM orders GROUP BY window(placed_at, '1 day')",
        "orders.placed_at > start calculation",
        "orders.placed_at group; orders.placed_at filter",
    ),
    "DISTINCT and QUALIFY": (
        "SELECT DISTINCT id FROM orders QUALIFY row_number() OVER (ORDER BY amount) = 1",
        "orders.id > id direct",
        "orders.id group; orders.amount filter",
    ),
    "pivot": (
        "SELECT * FROM (SELECT id, status, amount FROM orders) PIVOT (sum(amount) FOR status IN ('a' AS x))",
        "orders.id > id direct; orders.amount > x aggregation; orders.status > x aggregation",
        "orders.id group",
    ),
    "pivot of several aggregates, with arithmetic": (
        """SELECT * FROM (SELECT status, amount FROM orders)
        PIVOT (sum(amount) / 2 AS s, count(*) AS n FOR status IN (1))""",
        "orders.amount > 1_s aggregation; orders.status > 1_s aggregation; orders.status > 1_n aggregation",
        "",
    ),
    "unpivot": (
        "SELECT k, v FROM customers UNPIVOT (v FOR k IN (name, email AS mail))",
        "customers.name > v rename; customers.email > v rename",
        "customers.name filter; customers.email filter",
    ),
}
KEYS = "orders.customer_id join; customers.customer_id join"
SOURCES = {
    "USING in a right join": (
        "SELECT customer_id k FROM orders RIGHT JOIN customers USING (customer_id)",
        "customers.customer_id > k rename",
        KEYS,
    ),
    "a natural full join": (
        "SELECT customer_id k, o.customer_id o FROM orders o NATURAL FULL JOIN customers",
        "orders.customer_id > k calculation; customers.customer_id > k calculation; orders.customer_id > o rename",
        KEYS,
    ),
    "an anti join keeps the left columns": (
        "SELECT * FROM (SELECT id FROM orders) o LEFT ANTI JOIN events e ON o.id = e.id",
        "orders.id > id direct",
        "orders.id join; events.id join",
    ),
    "joins in brackets": (
        "SELECT name FROM ((orders JOIN customers USING (customer_id)) CROSS JOIN events) JOIN range(3)",
        "customers.name > name direct",
        KEYS,
    ),
    "a comma join's condition is a filter": (
        "SELECT name FROM orders, customers WHERE raw.orders.id = customers.customer_id",
        "customers.name > name direct",
        "orders.id filter; customers.customer_id filter",
    ),
    "correlated subqueries": (
        """SELECT (SELECT max(name) FROM customers c WHERE c.customer_id = id) n FROM orders
        WHERE EXISTS (SELECT geo FROM events e WHERE e.id = amount)""",
        "customers.name > n aggregation",
        "customers.customer_id filter; orders.id filter; events.id filter; orders.amount filter",
    ),
    "lateral views": (
        """SELECT t, v, sku FROM events LATERAL VIEW OUTER explode(tags) x AS t
        LATERAL VIEW explode(attrs) AS k, v LATERAL VIEW inline(items) y""",
        "events.tags > t calculation; events.attrs > v calculation; events.items > sku calculation",
        "",
    ),
    "a lateral subquery": (
        "SELECT s.* FROM (SELECT id FROM orders) o, LATERAL (SELECT o.*, id + 1 AS x) s",
        "orders.id > id direct; orders.id > x calculation",
        "",
    ),
    "VALUES, and names for a subquery's columns": (
        "SELECT * FROM VALUES (1, 'a') v(n, m), (SELECT id FROM orders) s(k)",
        "orders.id > k rename",
        "",
    ),
    "INTERSECT binds before UNION": (
        "SELECT id FROM orders UNION ALL SELECT id FROM events INTERSECT SELECT customer_id FROM customers",
        "orders.id > id direct; events.id > id direct",
        "events.id join; customers.customer_id join",
    ),
    "UNION groups only what is before it": (
        "SELECT id FROM orders UNION SELECT amount FROM orders UNION ALL SELECT id FROM events",
        "orders.id > id direct; orders.amount > id rename; events.id > id direct",
        "orders.id group; orders.amount group",
    ),
    "a CTE hides a table, but not in its own definition": (
        "WITH orders AS (SELECT amount AS id FROM orders) TABLE orders",
        "orders.amount > id rename",
        "",
    ),
    "recursion carries a value from column to column": (
        "WITH RECURSIVE r(a, b, c) AS (SELECT id, 0, 0 FROM orders UNION ALL SELECT 0, a, b FROM r) SELECT c FROM r",
        "orders.id > c rename",
        "",
    ),
}


@pytest.mark.parametrize("case", EXPRESSIONS | GROUPS | SOURCES)
def test_edges(case):
    query, *expected = (EXPRESSIONS | GROUPS | SOURCES)[case]
    check(sql(f"USE raw; {query}"), *expected)


def test_an_unused_cte_is_not_read():
    found = sql("WITH a AS (SELECT * FROM raw.customers WHERE name = 'x') SELECT id FROM raw.orders")
    assert (found.lineage.report.reads, found.influences) == (("raw.orders",), set())


@pytest.mark.parametrize(
    ("table", "dataset"),
    [
        ("glue_catalog.raw.orders VERSION AS OF 3", "orders"),
        ("`RAW`.`Orders` FOR SYSTEM_TIME AS OF '2024-01-01'", "orders"),
        ("glue_catalog.raw.orders.branch_audit", "orders"),
        ("parquet.`s3a://lake/raw/orders/dt=1`", "orders"),
        ("delta.`s3://bucket/prefix/`", "s3://bucket/prefix"),
        ("IDENTIFIER('raw' || '.orders')", "orders"),
        ("table_changes('raw.orders', 2)", "orders"),
        ("`my-db`.orders", "my-db.orders"),
        ("glue_catalog.my-db-1.2024_orders", "my-db-1.2024_orders"),
        ("range(1) r, my-db.orders", "my-db.orders"),
    ],
)
def test_names_of_tables(table, dataset):
    found = sql(f"SELECT o.amount-o.id AS x FROM {table} o")
    check(found, f"{dataset}.amount > x calculation; {dataset}.id > x calculation")


class TestWithoutSchemas:
    def test_a_name_is_resolved_where_only_one_source_can_have_it(self):
        found = sql("SELECT total, name FROM a.x JOIN raw.customers c ON x.buyer = c.customer_id")
        check(
            found,
            "a.x.total > total direct; customers.name > name direct",
            "a.x.buyer join; customers.customer_id join",
        )

    def test_a_column_may_be_named_like_a_keyword(self):
        found = sql("SELECT values, default, max(window) AS grant FROM a.x WHERE drop = 1")
        columns = "a.x.values > values direct; a.x.default > default direct; a.x.window > grant aggregation"
        check(found, columns, "a.x.drop filter")

    def test_a_qualified_use_settles_a_bare_one(self):
        found = sql("SELECT y.total FROM a.x, a.y WHERE total > 0")
        check(found, "a.y.total > total direct", "a.y.total filter")

    def test_a_name_that_two_sources_may_have_is_a_gap(self):
        found = sql("SELECT total, x.id FROM a.x, a.y")
        assert (found.columns, set(found.gaps)) == ({"a.x.id > id direct"}, {"result.job.total"})

    def test_a_missing_column_of_a_known_table_is_not_looked_for_elsewhere(self):
        found = sql("SELECT c.absent FROM raw.customers c, a.x")
        assert (found.columns, set(found.gaps)) == (set(), {"result.job.absent"})

    @pytest.mark.parametrize("condition", ["k = j", "flag OR k > j + 1", "k = place.city"])
    def test_a_correlation_between_bare_names_is_a_gap(self, condition):
        found = sql(f"SELECT 1 AS one FROM a.x WHERE EXISTS (SELECT 1 FROM a.y WHERE {condition})")
        assert found.influences <= {"a.y.flag filter"}
        assert "could come from a.y or a.x" in found.gaps["result.job"]

    def test_a_correlation_with_a_qualified_side_is_resolved(self):
        found = sql("SELECT 1 AS one FROM a.x WHERE EXISTS (SELECT 1 FROM a.y WHERE k = x.j)")
        check(found, "", "a.y.k filter; a.x.j filter")

    def test_a_star_gives_the_named_columns_and_a_gap(self):
        found = sql("SELECT * FROM a.x WHERE flag")
        assert (found.columns, set(found.gaps)) == (edges("a.x.flag > flag direct"), {"result.job"})


@pytest.mark.parametrize(
    ("outer", "name", "doubted"),
    [("d.a", "flag", True), ("d.a", "b.flag", False), ("raw.orders", "flag", False), ("raw.orders", "amount", True)],
)
def test_a_bare_column_of_a_subquery_is_less_sure_where_the_outer_table_may_own_it(outer, name, doubted):
    found = sql(f"SELECT id FROM {outer} WHERE EXISTS (SELECT 1 FROM d.b WHERE {name} > 0)")
    [edge] = (edge for edge in found.lineage.report.edges if edge.kind == "filter")
    assert edge.source.dataset == "d.b"
    assert (edge.confidence < 0.8, "outer query" in " ".join(edge.reasons)) == (doubted, doubted)
