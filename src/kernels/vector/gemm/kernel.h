/* Defines KERNEL_NAME, the product kernels of one FORMAT. */
#pragma once

#include "kernels/vector/gemm/bundles.h"
#include "kernels/vector/gemm/dots.h"
#include "kernels/vector/gemm/pack.h"
#include "kernels/vector/gemm/sweep.h"
#include "kernels/vector/gemm/tile.h"

const tg_gemm_kernel TG_PASTE(KERNEL_NAME, TG_PASTE(_, TG_ISA_SUFFIX)) = {
    .element_bytes = ELEMENT_BYTES,
    .sum_bytes = SUM_BYTES,
    .group = GROUP,
    .lanes = LANES,
    .lane_bytes = LANE_BYTES,
    .panel_columns = PANEL_COLUMNS,
    .tile_rows = WIDE_TILE_ROWS,
    .dot_rows = DOT_ROWS,
    .bundle_rows = HAS_BUNDLES ? BUNDLE_ROWS : 0,
    .reads_in_place = GROUP == 1,
    .multiply = multiply,
    .sweep = sweep,
    .pack = pack,
    .multiply_dots = multiply_dots,
    .multiply_bundles = HAS_BUNDLES ? multiply_bundles : nullptr,
    .bundle = HAS_BUNDLES ? bundle : nullptr,
};
