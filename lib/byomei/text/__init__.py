"""Normalising with offsets, sections and Sudachi."""
