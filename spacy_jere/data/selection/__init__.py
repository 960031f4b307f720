"""Selecting the texts whose annotation is likely to improve a model most."""
