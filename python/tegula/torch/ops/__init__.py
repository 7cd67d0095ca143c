"""ATen to StableHLO, a file per op family. Importing a family enters it in the table."""

from tegula.torch.ops import (  # noqa: F401
    activations,
    attention,
    control,
    convolution,
    creation,
    elementwise,
    grouped,
    indexing,
    matmul,
    movement,
    norms,
    pooling,
    reductions,
    sorting,
)
