from lineage.models.assistant import Inquiry, ModelState, Reply
from lineage.models.base import Scope
from lineage.models.datasets import Access, Column, Dataset, Drift, Merge
from lineage.models.export import Delivery, ExportChange, Receiver
from lineage.models.graph import GraphState, Outbox, Publication, Tag, TagStop
from lineage.models.jobs import Analysis, Artefact, DigestKey, File, Job, Origin
from lineage.models.purges import Purged
from lineage.models.relationships import Category, Claim, Gap, Relationship, Revision, Status, Verdict
from lineage.models.runtime import Event, Memo, Run, Sighting, Step, Transfer
from lineage.models.scans import Listing, Scan, ScanLine, ScanStep, Source, Trigger
from lineage.models.snapshots import IcebergTable, Pin, Snapshot
from lineage.models.spline import SplinePull
from lineage.models.summaries import Disturbance, Holding, Propagation, Tally

__all__ = [
    "Access",
    "Analysis",
    "Artefact",
    "Category",
    "Claim",
    "Column",
    "Dataset",
    "Delivery",
    "DigestKey",
    "Disturbance",
    "Drift",
    "Event",
    "ExportChange",
    "File",
    "Gap",
    "GraphState",
    "Holding",
    "IcebergTable",
    "Inquiry",
    "Job",
    "Listing",
    "Memo",
    "Merge",
    "ModelState",
    "Origin",
    "Outbox",
    "Pin",
    "Propagation",
    "Publication",
    "Purged",
    "Receiver",
    "Relationship",
    "Reply",
    "Revision",
    "Run",
    "Scan",
    "ScanLine",
    "ScanStep",
    "Scope",
    "Sighting",
    "Snapshot",
    "Source",
    "SplinePull",
    "Status",
    "Step",
    "Tag",
    "TagStop",
    "Tally",
    "Transfer",
    "Trigger",
    "Verdict",
]
