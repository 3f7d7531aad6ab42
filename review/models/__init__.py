from review.models.audit import AuditEvent
from review.models.decisions import Decision, Instalment, Ruling
from review.models.people import Guess, Token, User
from review.models.policies import Policy

__all__ = ["AuditEvent", "Decision", "Guess", "Instalment", "Policy", "Ruling", "Token", "User"]
