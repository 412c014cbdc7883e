"""Confidence intervals for a statistic."""
