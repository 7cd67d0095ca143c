/* Statuses, element types and limits: the vocabulary that the API shares with the library. */
#ifndef TEGULA_TYPES_H
#define TEGULA_TYPES_H

#define TG_MAX_RANK 16
/* The size of a dimension that is known only when the program is called. */
#define TG_DYNAMIC (-1)

typedef enum tg_status {
  TG_OK,
  TG_BAD_PROGRAM,  /* it does not parse, or breaks a rule of the spec */
  TG_BAD_ARGUMENT, /* a wrong count, shape, dtype or option */
  TG_BAD_FILE,     /* a file cannot be read or written, or is malformed */
  TG_UNSUPPORTED,  /* valid, but Tegula cannot run it */
  TG_OVER_LIMIT,
  TG_NO_MEMORY,
  TG_CHECK_FAILED, /* a check op or an assertion in the program */
  TG_INTERRUPTED,
} tg_status;

/* Types under 8 bits take a byte each: the value in the low bits, and zeros above. */
typedef enum tg_dtype {
  TG_I1,
  TG_I2,
  TG_I4,
  TG_I8,
  TG_I16,
  TG_I32,
  TG_I64,
  TG_U2,
  TG_U4,
  TG_U8,
  TG_U16,
  TG_U32,
  TG_U64,
  TG_F4E2M1FN,
  TG_F6E2M3FN,
  TG_F6E3M2FN,
  TG_F8E3M4,
  TG_F8E4M3,
  TG_F8E4M3FN,
  TG_F8E4M3FNUZ,
  TG_F8E4M3B11FNUZ,
  TG_F8E5M2,
  TG_F8E5M2FNUZ,
  TG_F8E8M0FNU,
  TG_BF16,
  TG_F16,
  TG_F32,
  TG_F64,
  TG_C64,
  TG_C128,
  TG_DTYPE_COUNT
} tg_dtype;

#endif
