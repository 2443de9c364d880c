"""Runs one notebook for the local engine. It needs only the standard library, and PySpark if the notebook does."""
