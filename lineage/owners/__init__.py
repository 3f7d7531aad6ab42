"""Says who owns datasets, jobs and assets, and what each owner owns. Nothing is stored, so no answer is out of date."""

from lineage.owners.directory import Directory
from lineage.owners.holdings import NOBODY, Holdings, drift_reaching, holdings
from lineage.owners.ownership import Owners, Ownership, Source

__all__ = ["NOBODY", "Directory", "Holdings", "Owners", "Ownership", "Source", "drift_reaching", "holdings"]
