"""Pages and API with which stewards review edges: the queue, the review page, decisions and manual edges."""
