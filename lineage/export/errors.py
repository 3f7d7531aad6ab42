"""The two ways in which a receiver fails to take an event."""


class ReceiverDown(Exception):
    """The receiver would accept no event at present."""


class EventRejected(Exception):
    """The receiver did not accept this event, but may accept others."""
