#include "read/bytecode/bytecode.h"
#include "reader_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tg_span artifact = tg_unwrap_exported((tg_span){(const char *)data, size});
  if (!tg_is_bytecode(artifact)) return -1; /* keeps it out of the corpus */
  fuzz_reader(data, size);
  return 0;
}
