"""Defines why a message was not sent. Each error's text is a sentence for the admin."""


class NotSent(Exception):
    """This message was not accepted, but others may be."""


class ChannelDown(NotSent):
    """The channel would accept no message at present."""
