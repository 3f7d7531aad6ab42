"""A small published estate for the explorer's tests.

raw.orders ─ clean ─ clean.orders ─ report ─ mart.sales ─ a dashboard
                          └─ pick (filters on amount) ─ mart.big ─ export ─ s3://out/big
"""

from lineage import store
from tests.review.sample_account import decide
from tests.review.users import BANK
from tests.store.helpers import REGION, dataset, edge, gap, record, table


def confirm(*parts, **options):
    decide(record(*parts, **options).proposed, comment="Matches the specification.")


def report(revenue="sum(total)"):
    return (
        edge("clean.orders", "mart.sales"),
        edge("clean.orders:total", "mart.sales:revenue", "aggregation", fingerprint=revenue, transformation=revenue),
        edge("clean.orders:contact", "mart.sales:buyer", transformation="sha2(contact, 256)"),
        gap("mart.sales:score", "A UDF computes it.", sources=["clean.orders:total"]),
    )


def build():
    store.mirror_catalog(BANK, REGION, [table("raw.orders", "id bigint", "amount double", "email", "note")])
    confirm(
        edge("raw.orders", "clean.orders"),
        edge("raw.orders:id", "clean.orders:id", "direct"),
        edge("raw.orders:amount", "clean.orders:total", "rename"),
        edge("raw.orders:email", "clean.orders:contact", "rename"),
        name="clean",
    )
    confirm(*report(), name="report")
    confirm(
        edge("clean.orders", "mart.big"),
        edge("clean.orders:id", "mart.big:id", "direct"),
        edge("clean.orders:total", "mart.big", "filter"),
        name="pick",
    )
    confirm(edge("mart.big", "s3://out/big"), edge("mart.big:id", "s3://out/big:id", "direct"), name="export")
    consumes = [(dataset("mart.sales"), "revenue")]
    decide(store.save_asset("dashboard", "Weekly", account=BANK, region=REGION, consumes=consumes, author="steward")[1])


def hub(size, source="core.hub"):
    children = [f"branch.t{number:03}" for number in range(size)]
    edges = [one for child in children for one in (edge(source, child), edge(f"{source}:id", f"{child}:id"))]
    confirm(*edges, name=f"split_{source}")


def cycle():
    for source, target in ("ab", "bc", "ca", "bb"):
        ends = f"loop.{source}", f"loop.{target}"
        confirm(edge(*ends), edge(*(f"{end}:x" for end in ends)), name=f"{source}_to_{target}")
