"""Tells owners of changes to what they depend on, in digests by email, SNS or webhook.

`detection` finds each change once, and `addressing` queues it for the subscriptions that it concerns. `delivery` groups
what is queued into messages, which `wording` writes for the recipient's accounts at each attempt, and `channels` sends.
"""
