"""Capitalized names: their word lists, their occurrences in a text, and their parts."""
