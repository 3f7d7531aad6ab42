"""Defines the database tables of the lineage app."""

from lineage.models.assistant import ModelReply, ModelRequest, ModelState
from lineage.models.base import NO_ACCOUNT, Accounts
from lineage.models.datasets import Access, Column, Dataset, Merge
from lineage.models.datazone import DataZoneReceipt
from lineage.models.drift import Dependent, Drift
from lineage.models.export import Delivery, ExportChange, Receiver
from lineage.models.graph import GraphState, Outbox, Publication, Tag, TagStop
from lineage.models.hints import Hint
from lineage.models.jobs import Analysis, Artefact, DigestKey, File, Job
from lineage.models.origins import Origin, origins_where, rules_of
from lineage.models.owners import Owner, OwnerAlias, OwnerRule, OwnerSettings
from lineage.models.purges import Purged
from lineage.models.readers import Reader, ReaderDay, ReaderUse, SeenExecution
from lineage.models.relationships import Category, Claim, Gap, Relationship, Revision, Status, Verdict
from lineage.models.repositories import IMPORTED, ImportedJob, Repository
from lineage.models.runtime import Event, LatestObservation, ReaderState, Refusal, Run, RunStep, Transfer
from lineage.models.scans import (
    CatalogListing,
    Scan,
    ScanLogLine,
    ScanStep,
    ServerSchema,
    ServiceState,
    Source,
    Trigger,
)
from lineage.models.snapshots import IcebergTable, Pin, Snapshot
from lineage.models.spline import SplinePull
from lineage.models.summaries import EdgeSummary, PropagatedTag, Propagation, TagInvalidation
from lineage.models.tag_suggestions import TagSuggestion, TagSuggestionState
from lineage.models.tasks import Task
from lineage.models.triage import DismissedMerge, GapAcceptance
