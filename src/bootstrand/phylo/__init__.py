"""Distances, tree building, splits and support."""
