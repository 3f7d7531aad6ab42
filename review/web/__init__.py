"""What every area shares: access checks, API conventions, errors, paging and template helpers."""
