"""Pages and API that list jobs, datasets, assets, gaps and schema drift."""
