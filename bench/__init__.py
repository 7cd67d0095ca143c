"""Tegula beside XLA and PyTorch, and beside the limits of the machine. See docs/performance.md."""
