"""Weights and random streams. Knows no biology."""
