"""Takes stewards' hints, has the jobs that they concern analysed again, and compares them with later facts.

`lineage.analysis.hinting` works a hint through a job, and `lineage.store.hints` says which hints hold for a job.
"""

from lineage.analysis.hints import kind_for
from lineage.hints.changes import accept, add, suggest, withdraw
from lineage.hints.content import Invalid
from lineage.hints.contradictions import compare_with_run, compare_with_store
from lineage.hints.drafts import for_columns, for_function, for_rows, for_values
from lineage.hints.offers import Offer, offer
from lineage.hints.pasted import columns_in, rows_in
from lineage.hints.queue import analyse_waiting, waiting_jobs
from lineage.hints.remaining import gaps_from, notice_on
from lineage.hints.replay import try_out
from lineage.hints.runs import SeenRun
from lineage.hints.suggestions import suggest_from

__all__ = [
    "Invalid",
    "Offer",
    "SeenRun",
    "accept",
    "add",
    "analyse_waiting",
    "columns_in",
    "compare_with_run",
    "compare_with_store",
    "for_columns",
    "for_function",
    "for_rows",
    "for_values",
    "gaps_from",
    "kind_for",
    "notice_on",
    "offer",
    "rows_in",
    "suggest",
    "suggest_from",
    "try_out",
    "waiting_jobs",
    "withdraw",
]
