"""Mutation–exposure associations and their empirical null."""
