"""Looks for planted values in a store, and in all that its API answers."""

import json
import re

from django.db import connection

from tests.canary.planted import found_in
from tests.fixtures.everything import database_files, unpacked


def leaks(places):
    """By place, the planted values in it. Places without any are left out."""
    return {place: sorted(found) for place, content in places.items() if (found := found_in(content))}


def assert_no_leaks(places):
    found = [f"{place}: {' '.join(values)}" for place, values in leaks(places).items()]
    assert not found, "\n".join(found)


def in_store(stores, folder):
    """Each column, the database's files with their dead rows, and a backup."""
    places = {"the database's files": database_files()}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            rows = cursor.execute(f"SELECT * FROM {table}").fetchall()
            for position, column in enumerate(cursor.description):
                places[f"{table}.{column[0]}"] = str([row[position] for row in rows])
    stores.run("backup", backup := folder / "searched.backup")
    return places | {"a backup": unpacked(backup)}


def in_api(get):
    """Every route that reads, for every id that its list gives. `get` gives an address's status and text."""
    routes = json.loads(get("/api/schema/?format=json")[1])["paths"]
    answers, ids = {}, {}
    for route in sorted((route for route in routes if "get" in routes[route]), key=len):
        addresses = [re.sub(r"{\w+}", str(pk), route) for pk in ids.get(route.partition("{")[0], ())]
        addresses = addresses if "{" in route else [route + query for query in _queries(route, ids)]
        for address in addresses:  # which grows by each next page
            status, answers[address] = get(address)
            assert status < 500, address
            if status == 200 and route.endswith("/") and isinstance(page := json.loads(answers[address]), dict):
                ids.setdefault(route, []).extend(item["id"] for item in page.get("results", ()) if "id" in item)
                addresses += [page["next"]] if isinstance(page.get("next"), str) else []
    return answers


def _queries(route, ids):
    around = ["?dataset=raw.cards&direction=both&depth=5"]
    return {
        "/api/v1/files/": [f"?job_id={pk}" for pk in ids.get("/api/v1/jobs/", ())],
        "/api/v1/relationships/": ["", "?status=retired"],
        "/api/v1/check/job/": [f"?name={name}" for name in ("arguments", "credentials", "filtered", "imported")],
        "/api/v1/impact/": ["?dataset=raw.cards&column=pan"],
        "/api/v1/graph/": around,
        "/api/v1/graph.csv": around,
    }.get(route, [""])
