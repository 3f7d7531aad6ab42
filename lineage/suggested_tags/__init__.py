"""Suggests the tag PII for the columns at which personal data seems to enter. It reads no data.

`findings` collects clues from schemas (`personal_data`) and from jobs (`usage`), `origins` traces them upstream, and
`suggesting` stores the result. A steward's verdicts go through `reviewing`.
"""
