/* Ops that have no kernel, written with ops that do. */
#pragma once

#include "simplify/emit.h"

/* Each takes an op with one result, and returns NULL if it has no formula for it. */

/* CHLO's functions of real numbers. */
tg_value *tg_decompose_function(tg_builder *b, const tg_op *op);
/* Ops that work on the bits of integers and floats. */
tg_value *tg_decompose_bit_op(tg_builder *b, const tg_op *op);
/* A map whose region is elementwise. */
tg_value *tg_decompose_map(tg_builder *b, const tg_op *op);

/* Sets a batch norm's one or three results. False for any other op. */
bool tg_decompose_batch_norm(tg_builder *b, const tg_op *op, tg_value **results);

/* For tg_decompose_function. They take and give f32 or f64. */
tg_value *tg_emit_erf_inv(tg_builder *b, tg_value *x);
tg_value *tg_emit_lgamma(tg_builder *b, tg_value *narrow);
tg_value *tg_emit_digamma(tg_builder *b, tg_value *narrow);
