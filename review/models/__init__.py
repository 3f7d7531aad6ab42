"""The database models of users, decisions, policies, notifications and the audit log."""

from review.models.audit import AuditEvent
from review.models.decisions import Decision, DecisionPart, Ruling
from review.models.notifications import (
    Channel,
    Entry,
    Message,
    Notice,
    Subscription,
    TaggedPlace,
    Topic,
    Watch,
    WatchedTag,
)
from review.models.people import LoginAttempt, Token, User
from review.models.policies import DeferredEdge, Policy, PolicyPreview, PolicyVersion, Recheck

__all__ = [
    "AuditEvent",
    "Channel",
    "Decision",
    "DecisionPart",
    "DeferredEdge",
    "Entry",
    "LoginAttempt",
    "Message",
    "Notice",
    "Policy",
    "PolicyPreview",
    "PolicyVersion",
    "Recheck",
    "Ruling",
    "Subscription",
    "TaggedPlace",
    "Token",
    "Topic",
    "User",
    "Watch",
    "WatchedTag",
]
