"""Runtime events on their way in, and what they show beside the code."""
