import pytest

from lineage.hints import Invalid, columns_in, rows_in

UNTYPED = "id:|Order Date:|amount:"
TYPED = "id:bigint|amount:decimal(10,2)|home:struct<zip:string,tags:array<int>>"
HOME = "struct<zip:string,tags:array<int>>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,Order Date,amount", UNTYPED),
        ('\ufeff"id";"Order Date";"amount";;\r\n1;2024-01-01;"1,5";;\r\n', UNTYPED),
        ("sep=\t\nOrders of May\n\nid\tOrder Date\tamount\n1\t2024-01-01\t3\n2\t2024-01-02\t4", UNTYPED),
        ("| id | Order Date | amount |\n|---|---|---|\n| 1 | x | 2 |", UNTYPED),
        ('["id", "Order Date", "amount"]', UNTYPED),
        ("Order Date,Ship Date", "Order Date:|Ship Date:"),
        (",id", "_c0:|id:"),
        (f"id BIGINT, amount NUMERIC(10, 2), home {HOME}", TYPED),
        (f"id: long\n`amount`  decimal(10,2)  paid\nhome\t{HOME}\n\n# Partition Information\nid int", TYPED),
        (
            f"CREATE EXTERNAL TABLE IF NOT EXISTS `a`.`b`( -- a (note\n"
            "`id` bigint COMMENT 'a, (b', amount decimal(10,2))"
            f"\nPARTITIONED BY (home {HOME}, day(id)) LOCATION 's3://a/b'",
            TYPED,
        ),
        (
            "create table t (\"Id\" integer not null check (id > 0), key varchar(9) default 'x', at timestamp "
            "with time zone, tags text[], primary key (id), key by_at (at), constraint c unique (key));",
            "Id:int|key:string|at:timestamp|tags:array<string>",
        ),
        (
            "root\n |-- id: long (nullable = true)\n |-- home: struct (nullable = true)\n |    |-- zip: string",
            "id:bigint|home:",
        ),
        ('{"type": "struct", "fields": [{"name": "id", "type": "long"}, {"name": "a", "type": {}}]}', "id:bigint|a:"),
    ],
)
def test_columns(text, expected):
    assert "|".join(f"{one['name']}:{one['type']}" for one in columns_in(text)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "no columns"),
        ("1,Ann,2024-01-01", "looks like data"),
        ("Ann,ann@example.com", "looks like data"),
        ("id,ID", "twice"),
        ("id int, name", "Column 2 has no known type"),
        ("create table t (id int", "ends before"),
        ("create table t as select max(id) from u", "lists its columns"),
        ('{"id": 1}', "no schema"),
    ],
)
def test_what_is_no_schema_is_refused_with_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        columns_in(text)


def test_rows():
    assert rows_in("src; dst\n\na; b\nc\n") == [{"src": "a", "dst": "b"}, {"src": "c", "dst": ""}]
    with pytest.raises(Invalid, match="Row 1 has more cells"):
        rows_in("src,dst\na,b,c\nd,e")
