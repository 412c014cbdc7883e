"""Prediction error."""
