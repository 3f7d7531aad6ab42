"""The steward's workbench: the queue, the review page, decisions and manual edges."""
