"""Regression fits, built-in statistics and prediction error."""
