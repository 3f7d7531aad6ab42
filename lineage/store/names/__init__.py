"""Finds the dataset, column or job that a person names, in any form in which Headwater prints it.

A name that fits one thing finds it. A name that fits several, or none, is refused with choices from the caller's
accounts, and is never taken for the closest.
"""

from lineage.store.names.choices import Place, job_choices, place_choices
from lineage.store.names.columns import find_column
from lineage.store.names.jobs import find_job, jobs_called
from lineage.store.names.places import JobForDataset, find_dataset, find_place, places_called

__all__ = [
    "JobForDataset",
    "Place",
    "find_column",
    "find_dataset",
    "find_job",
    "find_place",
    "job_choices",
    "jobs_called",
    "place_choices",
    "places_called",
]
