from django.dispatch import Signal

proposed = Signal()
"""Relationships have entered the queue. Sent inside the transaction, with `job` and their ids as `relationships`."""
