from lineage.models.assistant import Inquiry, ModelState, Reply
from lineage.models.base import Scope
from lineage.models.datasets import Access, Column, Dataset, Drift, Merge
from lineage.models.graph import GraphState, Outbox, Publication, Tag, TagStop
from lineage.models.jobs import Analysis, Artefact, File, Job, Origin
from lineage.models.relationships import Category, Claim, Gap, Relationship, Revision, Status, Verdict
from lineage.models.scans import GlueRun, Listing, Scan, ScanLine, ScanStep, Source, Trigger

__all__ = [
    "Access",
    "Analysis",
    "Artefact",
    "Category",
    "Claim",
    "Column",
    "Dataset",
    "Drift",
    "File",
    "Gap",
    "GlueRun",
    "GraphState",
    "Inquiry",
    "Job",
    "Listing",
    "Merge",
    "ModelState",
    "Origin",
    "Outbox",
    "Publication",
    "Relationship",
    "Reply",
    "Revision",
    "Scan",
    "ScanLine",
    "ScanStep",
    "Scope",
    "Source",
    "Status",
    "Tag",
    "TagStop",
    "Trigger",
    "Verdict",
]
