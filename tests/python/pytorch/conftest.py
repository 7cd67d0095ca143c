import pytest
import torch

import tegula.torch


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.manual_seed(0)
    torch.compiler.reset()
    tegula.torch.counts.clear()
