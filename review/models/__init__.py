from review.models.audit import AuditEvent
from review.models.decisions import Decision, Instalment, Ruling
from review.models.people import Guess, Token, User
from review.models.policies import DeferredEdge, Policy, PolicyPreview, PolicyVersion, Recheck

__all__ = [
    "AuditEvent",
    "Decision",
    "DeferredEdge",
    "Guess",
    "Instalment",
    "Policy",
    "PolicyPreview",
    "PolicyVersion",
    "Recheck",
    "Ruling",
    "Token",
    "User",
]
