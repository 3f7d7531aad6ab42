"""The database models of users, decisions, policies and the audit log."""

from review.models.audit import AuditEvent
from review.models.decisions import Decision, DecisionPart, Ruling
from review.models.people import LoginAttempt, Token, User
from review.models.policies import DeferredEdge, Policy, PolicyPreview, PolicyVersion, Recheck

__all__ = [
    "AuditEvent",
    "Decision",
    "DecisionPart",
    "DeferredEdge",
    "LoginAttempt",
    "Policy",
    "PolicyPreview",
    "PolicyVersion",
    "Recheck",
    "Ruling",
    "Token",
    "User",
]
