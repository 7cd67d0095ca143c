#!/bin/sh
# [EMULATOR=...] conformance.sh TEGULA optimised|reference: checks StableHLO's public test files.
set -eu
tegula=$1
way=$([ "$2" = optimised ] || echo --reference)
folder=../shared/conformance
[ -d $folder ] || { echo "skipped: no $folder"; exit 77; }

# These five expect another library's rounding errors to within 3 ULP. The spec's own formulas,
# worked in extended precision, miss them by 40 ULP (the solve) and by over 16,000 (the FFTs), and
# StableHLO's interpreter does not run them either. So, like inexact/, they need only run.
unmatchable='/fft_.*_14_15_16_17\.mlir$|/triangular_solve_float32_2_8_8_float32_2_10_8\.mlir$'

ls $folder/testdata/*.mlir $folder/interpret/*.mlir $folder/math/*.mlir |
  grep -Ev "$unmatchable" | xargs ${EMULATOR:-} "$tegula" check $way

for file in $folder/inexact/*.mlir $(ls $folder/testdata/*.mlir | grep -E "$unmatchable"); do
  output=$(${EMULATOR:-} "$tegula" check $way "$file" 2>&1) || echo "$output" | grep -q 'failed at index' ||
    { echo "$output"; exit 1; }
done
