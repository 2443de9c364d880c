"""Runs one notebook for the local engine. It needs only the standard library, and Spark if the notebook does."""
