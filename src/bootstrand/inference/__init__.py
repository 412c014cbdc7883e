"""Intervals, likelihoods, regions and the empirical null: arrays in, numbers out."""
