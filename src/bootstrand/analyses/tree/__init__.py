"""Clade support."""
