/* A stand-in for a target whose C library is not installed. clang's stdint.h gives the least and fast types their exact widths. */
#ifndef __QSYM_INTTYPES_H
#define __QSYM_INTTYPES_H

#include <stdint.h>

typedef struct { intmax_t quot, rem; } imaxdiv_t;

intmax_t imaxabs(intmax_t);
imaxdiv_t imaxdiv(intmax_t, intmax_t);
intmax_t strtoimax(const char *, char **, int);
uintmax_t strtoumax(const char *, char **, int);

#define PRId8 __INT8_FMTd__
#define PRId16 __INT16_FMTd__
#define PRId32 __INT32_FMTd__
#define PRId64 __INT64_FMTd__
#define PRIdLEAST8 __INT8_FMTd__
#define PRIdLEAST16 __INT16_FMTd__
#define PRIdLEAST32 __INT32_FMTd__
#define PRIdLEAST64 __INT64_FMTd__
#define PRIdFAST8 __INT8_FMTd__
#define PRIdFAST16 __INT16_FMTd__
#define PRIdFAST32 __INT32_FMTd__
#define PRIdFAST64 __INT64_FMTd__
#define PRIdMAX __INTMAX_FMTd__
#define PRIdPTR __INTPTR_FMTd__

#define PRIi8 __INT8_FMTi__
#define PRIi16 __INT16_FMTi__
#define PRIi32 __INT32_FMTi__
#define PRIi64 __INT64_FMTi__
#define PRIiLEAST8 __INT8_FMTi__
#define PRIiLEAST16 __INT16_FMTi__
#define PRIiLEAST32 __INT32_FMTi__
#define PRIiLEAST64 __INT64_FMTi__
#define PRIiFAST8 __INT8_FMTi__
#define PRIiFAST16 __INT16_FMTi__
#define PRIiFAST32 __INT32_FMTi__
#define PRIiFAST64 __INT64_FMTi__
#define PRIiMAX __INTMAX_FMTi__
#define PRIiPTR __INTPTR_FMTi__

#define PRIo8 __UINT8_FMTo__
#define PRIo16 __UINT16_FMTo__
#define PRIo32 __UINT32_FMTo__
#define PRIo64 __UINT64_FMTo__
#define PRIoLEAST8 __UINT8_FMTo__
#define PRIoLEAST16 __UINT16_FMTo__
#define PRIoLEAST32 __UINT32_FMTo__
#define PRIoLEAST64 __UINT64_FMTo__
#define PRIoFAST8 __UINT8_FMTo__
#define PRIoFAST16 __UINT16_FMTo__
#define PRIoFAST32 __UINT32_FMTo__
#define PRIoFAST64 __UINT64_FMTo__
#define PRIoMAX __UINTMAX_FMTo__
#define PRIoPTR __UINTPTR_FMTo__

#define PRIu8 __UINT8_FMTu__
#define PRIu16 __UINT16_FMTu__
#define PRIu32 __UINT32_FMTu__
#define PRIu64 __UINT64_FMTu__
#define PRIuLEAST8 __UINT8_FMTu__
#define PRIuLEAST16 __UINT16_FMTu__
#define PRIuLEAST32 __UINT32_FMTu__
#define PRIuLEAST64 __UINT64_FMTu__
#define PRIuFAST8 __UINT8_FMTu__
#define PRIuFAST16 __UINT16_FMTu__
#define PRIuFAST32 __UINT32_FMTu__
#define PRIuFAST64 __UINT64_FMTu__
#define PRIuMAX __UINTMAX_FMTu__
#define PRIuPTR __UINTPTR_FMTu__

#define PRIx8 __UINT8_FMTx__
#define PRIx16 __UINT16_FMTx__
#define PRIx32 __UINT32_FMTx__
#define PRIx64 __UINT64_FMTx__
#define PRIxLEAST8 __UINT8_FMTx__
#define PRIxLEAST16 __UINT16_FMTx__
#define PRIxLEAST32 __UINT32_FMTx__
#define PRIxLEAST64 __UINT64_FMTx__
#define PRIxFAST8 __UINT8_FMTx__
#define PRIxFAST16 __UINT16_FMTx__
#define PRIxFAST32 __UINT32_FMTx__
#define PRIxFAST64 __UINT64_FMTx__
#define PRIxMAX __UINTMAX_FMTx__
#define PRIxPTR __UINTPTR_FMTx__

#define PRIX8 __UINT8_FMTX__
#define PRIX16 __UINT16_FMTX__
#define PRIX32 __UINT32_FMTX__
#define PRIX64 __UINT64_FMTX__
#define PRIXLEAST8 __UINT8_FMTX__
#define PRIXLEAST16 __UINT16_FMTX__
#define PRIXLEAST32 __UINT32_FMTX__
#define PRIXLEAST64 __UINT64_FMTX__
#define PRIXFAST8 __UINT8_FMTX__
#define PRIXFAST16 __UINT16_FMTX__
#define PRIXFAST32 __UINT32_FMTX__
#define PRIXFAST64 __UINT64_FMTX__
#define PRIXMAX __UINTMAX_FMTX__
#define PRIXPTR __UINTPTR_FMTX__

#define SCNd8 __INT8_FMTd__
#define SCNd16 __INT16_FMTd__
#define SCNd32 __INT32_FMTd__
#define SCNd64 __INT64_FMTd__
#define SCNdLEAST8 __INT8_FMTd__
#define SCNdLEAST16 __INT16_FMTd__
#define SCNdLEAST32 __INT32_FMTd__
#define SCNdLEAST64 __INT64_FMTd__
#define SCNdFAST8 __INT8_FMTd__
#define SCNdFAST16 __INT16_FMTd__
#define SCNdFAST32 __INT32_FMTd__
#define SCNdFAST64 __INT64_FMTd__
#define SCNdMAX __INTMAX_FMTd__
#define SCNdPTR __INTPTR_FMTd__

#define SCNi8 __INT8_FMTi__
#define SCNi16 __INT16_FMTi__
#define SCNi32 __INT32_FMTi__
#define SCNi64 __INT64_FMTi__
#define SCNiLEAST8 __INT8_FMTi__
#define SCNiLEAST16 __INT16_FMTi__
#define SCNiLEAST32 __INT32_FMTi__
#define SCNiLEAST64 __INT64_FMTi__
#define SCNiFAST8 __INT8_FMTi__
#define SCNiFAST16 __INT16_FMTi__
#define SCNiFAST32 __INT32_FMTi__
#define SCNiFAST64 __INT64_FMTi__
#define SCNiMAX __INTMAX_FMTi__
#define SCNiPTR __INTPTR_FMTi__

#define SCNo8 __UINT8_FMTo__
#define SCNo16 __UINT16_FMTo__
#define SCNo32 __UINT32_FMTo__
#define SCNo64 __UINT64_FMTo__
#define SCNoLEAST8 __UINT8_FMTo__
#define SCNoLEAST16 __UINT16_FMTo__
#define SCNoLEAST32 __UINT32_FMTo__
#define SCNoLEAST64 __UINT64_FMTo__
#define SCNoFAST8 __UINT8_FMTo__
#define SCNoFAST16 __UINT16_FMTo__
#define SCNoFAST32 __UINT32_FMTo__
#define SCNoFAST64 __UINT64_FMTo__
#define SCNoMAX __UINTMAX_FMTo__
#define SCNoPTR __UINTPTR_FMTo__

#define SCNu8 __UINT8_FMTu__
#define SCNu16 __UINT16_FMTu__
#define SCNu32 __UINT32_FMTu__
#define SCNu64 __UINT64_FMTu__
#define SCNuLEAST8 __UINT8_FMTu__
#define SCNuLEAST16 __UINT16_FMTu__
#define SCNuLEAST32 __UINT32_FMTu__
#define SCNuLEAST64 __UINT64_FMTu__
#define SCNuFAST8 __UINT8_FMTu__
#define SCNuFAST16 __UINT16_FMTu__
#define SCNuFAST32 __UINT32_FMTu__
#define SCNuFAST64 __UINT64_FMTu__
#define SCNuMAX __UINTMAX_FMTu__
#define SCNuPTR __UINTPTR_FMTu__

#define SCNx8 __UINT8_FMTx__
#define SCNx16 __UINT16_FMTx__
#define SCNx32 __UINT32_FMTx__
#define SCNx64 __UINT64_FMTx__
#define SCNxLEAST8 __UINT8_FMTx__
#define SCNxLEAST16 __UINT16_FMTx__
#define SCNxLEAST32 __UINT32_FMTx__
#define SCNxLEAST64 __UINT64_FMTx__
#define SCNxFAST8 __UINT8_FMTx__
#define SCNxFAST16 __UINT16_FMTx__
#define SCNxFAST32 __UINT32_FMTx__
#define SCNxFAST64 __UINT64_FMTx__
#define SCNxMAX __UINTMAX_FMTx__
#define SCNxPTR __UINTPTR_FMTx__

#endif
