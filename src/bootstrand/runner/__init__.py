"""Runs the steps of any kind of analysis: chunks, work folder, publication."""
