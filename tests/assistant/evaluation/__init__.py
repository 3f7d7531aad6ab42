"""Measures a model on gaps and questions with known answers: `make eval-model`."""
