"""Code that all pages and API views share: access checks, errors, filters, paging and template tags."""
