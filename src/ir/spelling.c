#include "ir/spelling.h"

static const tg_enum_names names[] = {
    [TG_KEY_COMPARISON_DIRECTION] = {"comparison_direction", {"EQ", "NE", "GE", "GT", "LE", "LT"}},
    [TG_KEY_COMPARE_TYPE] = {"comparison_type",
                             {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"}},
    [TG_KEY_FFT_TYPE] = {"fft_type", {"FFT", "IFFT", "RFFT", "IRFFT"}},
    [TG_KEY_TRANSPOSE_A] = {"transpose", {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    [TG_KEY_RNG_ALGORITHM] = {"rng_algorithm", {"DEFAULT", "THREE_FRY", "PHILOX"}},
    [TG_KEY_RNG_DISTRIBUTION] = {"rng_distribution", {"UNIFORM", "NORMAL"}},
};

const tg_enum_names *tg_enum_names_of(tg_key key) { return &names[key]; }

const char *tg_spelling_of(tg_opcode code, tg_key key) {
  if (code == TG_OP_COMPOSITE && key == TG_KEY_CALLEE) return "decomposition";
  if (code == TG_OP_COMPOSITE && key == TG_KEY_CONFIG) return "composite_attributes";
  if (code == TG_OP_CUSTOM_CALL && key == TG_KEY_CALLEE) return "called_computations";
  if (code == TG_OP_CUSTOM_CALL && key == TG_KEY_CONFIG) return "mhlo.backend_config";
  if (code == TG_OP_TTNN_PAD && key == TG_KEY_FILL_VALUE) return "value";
  return tg_keys[key].name;
}
