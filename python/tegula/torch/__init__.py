"""The PyTorch front end: a backend for torch.compile, and export."""

from tegula.torch.compiler import backend
from tegula.torch.exporter import export, to_program
from tegula.torch.runner import counts

__all__ = ["backend", "counts", "export", "to_program"]
