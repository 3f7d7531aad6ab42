"""What must hold after a drill. Each check yields a sentence for each thing that is wrong."""

from collections import Counter, defaultdict

LINEAGE = """
SELECT j.name, s.name, r.source_column, t.name, r.target_column, r.kind, r.confidence, CAST(v.fingerprints AS text)
FROM lineage_relationship r JOIN lineage_job j ON j.id = r.job_id JOIN lineage_revision v ON v.id = r.revision_id
JOIN lineage_dataset s0 ON s0.id = r.source_id JOIN lineage_dataset s ON s.id = coalesce(s0.merged_into_id, s0.id)
JOIN lineage_dataset t0 ON t0.id = r.target_id JOIN lineage_dataset t ON t.id = coalesce(t0.merged_into_id, t0.id)
WHERE r.status <> 'retired' AND r.origin = 'static'
UNION ALL
SELECT j.name, 'gap', g.reason, coalesce(t.name, ''), g.target_column, g.cause, 0, ''
FROM lineage_gap g JOIN lineage_job j ON j.id = g.job_id LEFT JOIN lineage_dataset t ON t.id = g.target_id
WHERE g.ended_at IS NULL AND j.kind = 'glue'
"""
GRAPH = """
MATCH (s)-[e]->(t)
RETURN type(e), e.publication, e.relationship, e.revision, e.since, e.until, e.job, e.account, e.category,
       s.key, s.name, t.key, t.name
"""


def decisions(database, ledger):
    """An acknowledged decision is stored once and whole. Any other is stored once and whole, or not at all."""
    rulings, stored, audited = defaultdict(list), defaultdict(list), Counter()
    for decision, edge, verdict in database.execute("SELECT decision_id, relationship_id, verdict FROM review_ruling"):
        rulings[decision].append((edge, verdict))
    for decision, comment in database.execute("SELECT id, comment FROM review_decision"):
        stored[comment].append(sorted(rulings[decision]))
    for comment, edges in database.execute("SELECT comment, detail ->> 'edges' FROM review_auditevent"):
        audited[comment] += int(edges or 0)
    for sent in ledger.decisions:
        found, whole = stored.pop(sent.comment, []), sorted((edge, sent.verdict) for edge in sent.edges)
        if sent.acknowledged and not found:
            yield f"{sent.comment} is lost"
        elif len(found) > 1:
            yield f"{sent.comment} is doubled"
        elif found and found != [whole]:
            yield f"{sent.comment} has {len(found[0])} rulings for its {len(whole)} edges"
        elif audited[sent.comment] != len(found) * len(whole):
            yield f"{sent.comment} has {audited[sent.comment]} edges in the audit"
    yield from (f"{comment} was never sent" for comment in stored)


def verdicts(database):
    """Each ruling starts where the last one ended, and an edge is what its last ruling made it."""
    last = {}
    for edge, before, verdict in database.execute(
        "SELECT relationship_id, before, verdict FROM review_ruling ORDER BY id"
    ):
        if last.get(edge, "pending") != before:
            yield f"edge {edge} has a ruling out of turn"
        last[edge] = verdict
    query = """
        SELECT r.id, status, p.id IS NOT NULL FROM lineage_relationship r
        LEFT JOIN lineage_publication p ON p.relationship_id = r.id AND until IS NULL WHERE status <> 'retired'"""
    for edge, status, published in database.execute(query):
        if (status, published) != (due := last.get(edge, "pending"), due == "confirmed"):
            yield f"edge {edge} is {status} and {'' if published else 'un'}published, but was last ruled {due}"


def events(database, ledger):
    """Each run is there once, with what all of its events said. One that was sent twice may be stored twice."""
    states = dict(database.execute("SELECT id, state FROM lineage_event").fetchall())
    yield from (f"event {pk} is lost" for pk in ledger.receipts if pk not in states)
    yield from (f"event {pk} is {state}" for pk, state in states.items() if state != "done")
    transfers = """
        SELECT r.run_id, r.state, d.name, t.rows FROM lineage_run r LEFT JOIN lineage_runstep s ON s.run_id = r.id
        LEFT JOIN lineage_transfer t ON t.step_id = s.id LEFT JOIN lineage_dataset d ON d.id = t.dataset_id
        WHERE NOT r.scanned"""
    due = [(run.id, "SUCCEEDED", *use) for run in ledger.runs for use in run.uses]
    yield from differences("the list of runs", database.execute(transfers), due)
    edges = """
        SELECT t.name, target_column FROM lineage_relationship r JOIN lineage_dataset t ON t.id = target_id
        JOIN lineage_claim c ON c.relationship_id = r.id WHERE c.origin = 'runtime' AND status = 'pending'"""
    due = [(run.target, column) for run in ledger.runs for column in ("", "b")]
    yield from differences("the lineage of runs", database.execute(edges), due)


def scans(database, undisturbed, ledger):
    """Each scan is done, has counted each job once, and has left the lineage of a scan that nothing disturbed."""
    query = "SELECT id, state, error, total - analysed - unchanged - failed FROM lineage_scan"
    found = {pk: rest for pk, *rest in database.execute(query)}
    yield from (f"scan {pk} is lost" for pk in ledger.scans if pk not in found)
    yield from (f"scan {pk} ended as {end}" for pk, end in found.items() if end != ["done", "", 0])
    yield from differences("the lineage", database.execute(LINEAGE), undisturbed.execute(LINEAGE))


def differences(what, found, due):
    found, due = Counter(map(tuple, found)), Counter(map(tuple, due))
    assert due, f"Nothing to compare {what} with."
    yield from (f"{what} lacks {row}" for row in due - found)
    yield from (f"{what} has too many of {row}" for row in found - due)


def tallies(database):
    """The counts that the pages show are those of the edges."""
    kept = database.execute("SELECT job_id, status, edges FROM lineage_edgesummary WHERE edges > 0")
    counted = database.execute("SELECT job_id, status, count(*) FROM lineage_relationship GROUP BY 1, 2")
    yield from differences("the tally", kept, counted)
