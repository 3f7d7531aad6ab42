"""Applies today's rules on secrets and rows to what release 0.1.0 stored. `review.purge.upgrade` runs the parts."""
