"""Heads: plain PyTorch on padded tensors. Nothing here imports spaCy."""
