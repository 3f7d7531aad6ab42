from review.models.audit import AuditEvent
from review.models.decisions import Decision, Instalment, Ruling
from review.models.people import Token, User
from review.models.policies import Policy

__all__ = ["AuditEvent", "Decision", "Instalment", "Policy", "Ruling", "Token", "User"]
