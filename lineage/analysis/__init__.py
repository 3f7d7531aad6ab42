"""Bundle in, Report out. Imports no Django and no boto3, and opens no socket.

Other code uses `bundle`, `folder`, `report`, `redaction`, `formats` and `sandbox`. The rest is the engine's own.
"""

VERSION = 2
"""Raised whenever a job could get another report than before, so that stored analyses are known to be out of date."""
