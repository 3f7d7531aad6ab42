from review.models.audit import AuditEvent
from review.models.people import Token, User

__all__ = ["AuditEvent", "Token", "User"]
