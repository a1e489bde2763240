//go:build goexperiment.simd

#include "go_asm.h"
#include "textflag.h"

// R8 to R15 point at the rows of a, and AX is the offset along them. SI walks down b, whose row is in Z0 and Z1.
// The sums of row i are in Z(16+2i) and Z(17+2i). K1 and K2 mask the columns.

// A row that does not exist repeats the one before it, and is never stored.
#define NEXT_ROW(index, previous, row) \
	LEAQ    (previous)(AX*1), row; \
	CMPQ    CX, $index;            \
	CMOVQLE previous, row

#define CLEAR(low, high) \
	VPXORD low, low, low; \
	VPXORD high, high, high

#define BEGIN \
	KMOVD    tile_columns(DI), K1;  \
	KSHIFTRD $16, K1, K2;           \
	MOVQ     tile_rows(DI), CX;     \
	MOVQ     tile_aRowStep(DI), AX; \
	MOVQ     tile_a(DI), R8;        \
	NEXT_ROW(1, R8, R9);            \
	NEXT_ROW(2, R9, R10);           \
	NEXT_ROW(3, R10, R11);          \
	NEXT_ROW(4, R11, R12);          \
	NEXT_ROW(5, R12, R13);          \
	NEXT_ROW(6, R13, R14);          \
	NEXT_ROW(7, R14, R15);          \
	CLEAR(Z16, Z17); CLEAR(Z18, Z19); CLEAR(Z20, Z21); CLEAR(Z22, Z23); \
	CLEAR(Z24, Z25); CLEAR(Z26, Z27); CLEAR(Z28, Z29); CLEAR(Z30, Z31); \
	MOVQ     tile_c(DI), SI;        \
	MOVQ     tile_cStep(DI), DX;    \
prefetch:                           \
	PREFETCHT0 (SI);                \
	PREFETCHT0 64(SI);              \
	ADDQ     DX, SI;                \
	DECQ     CX;                    \
	JNZ      prefetch;              \
	XORL     AX, AX;                \
	MOVQ     tile_aColStep(DI), BX; \
	MOVQ     tile_b(DI), SI;        \
	MOVQ     tile_bStep(DI), DX;    \
	MOVQ     tile_depth(DI), CX

#define ADVANCE \
	ADDQ BX, AX; \
	ADDQ DX, SI; \
	DECQ CX;     \
	JNZ  loop

#define STORE_NARROW(low, high) \
	VADDPS  (SI), low, K1, low; \
	VMOVUPS low, K1, (R8);      \
	ADDQ    DX, SI;             \
	ADDQ    BX, R8;             \
	DECQ    CX;                 \
	JZ      done

#define STORE_WIDE(low, high) \
	VADDPS  64(SI), high, K2, high; \
	VMOVUPS high, K2, 64(R8);       \
	STORE_NARROW(low, high)

#define END(STORE) \
	MOVQ tile_start(DI), SI;     \
	MOVQ tile_startStep(DI), DX; \
	MOVQ tile_c(DI), R8;         \
	MOVQ tile_cStep(DI), BX;     \
	MOVQ tile_rows(DI), CX;      \
	STORE(Z16, Z17); STORE(Z18, Z19); STORE(Z20, Z21); STORE(Z22, Z23); \
	STORE(Z24, Z25); STORE(Z26, Z27); STORE(Z28, Z29); STORE(Z30, Z31); \
done:                            \
	VZEROUPPER

#define WIDE(row, low, high) \
	VBROADCASTSS (row)(AX*1), Z2; \
	VFMADD231PS  Z0, Z2, low;     \
	VFMADD231PS  Z1, Z2, high

// VDPBF16PS Z(column), Z2, Z(sum), for sum from 16 to 31. Go's assembler does not know the instruction.
#define DOT_PAIRS(column, sum) \
	BYTE $0x62; BYTE $(0xE2-((sum&8)<<4)); BYTE $0x6E; BYTE $0x48; BYTE $0x52; BYTE $(0xC0+((sum&7)<<3)+column)

#define PAIRED(row, low, high) \
	VBROADCASTSS (row)(AX*1), Z2; \
	DOT_PAIRS(0, low);            \
	DOT_PAIRS(1, high)

TEXT ·wideTile(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	BEGIN
	PCALIGN $64

loop:
	VMOVUPS.Z (SI), K1, Z0
	VMOVUPS.Z 64(SI), K2, Z1
	WIDE(R8, Z16, Z17)
	WIDE(R9, Z18, Z19)
	WIDE(R10, Z20, Z21)
	WIDE(R11, Z22, Z23)
	WIDE(R12, Z24, Z25)
	WIDE(R13, Z26, Z27)
	WIDE(R14, Z28, Z29)
	WIDE(R15, Z30, Z31)
	ADVANCE
	END(STORE_WIDE)
	RET

TEXT ·pairedTile(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	BEGIN
	PCALIGN $64

loop:
	VMOVUPS.Z (SI), K1, Z0
	VMOVUPS.Z 64(SI), K2, Z1
	PAIRED(R8, 16, 17)
	PAIRED(R9, 18, 19)
	PAIRED(R10, 20, 21)
	PAIRED(R11, 22, 23)
	PAIRED(R12, 24, 25)
	PAIRED(R13, 26, 27)
	PAIRED(R14, 28, 29)
	PAIRED(R15, 30, 31)
	ADVANCE
	END(STORE_WIDE)
	RET

TEXT ·narrowTile(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	BEGIN
	PCALIGN $64

loop:
	VMOVUPS.Z        (SI), K1, Z0
	VFMADD231PS.BCST (R8)(AX*1), Z0, Z16
	VFMADD231PS.BCST (R9)(AX*1), Z0, Z18
	VFMADD231PS.BCST (R10)(AX*1), Z0, Z20
	VFMADD231PS.BCST (R11)(AX*1), Z0, Z22
	VFMADD231PS.BCST (R12)(AX*1), Z0, Z24
	VFMADD231PS.BCST (R13)(AX*1), Z0, Z26
	VFMADD231PS.BCST (R14)(AX*1), Z0, Z28
	VFMADD231PS.BCST (R15)(AX*1), Z0, Z30
	ADVANCE
	END(STORE_NARROW)
	RET

TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX

loop:
	PREFETCHT1 (SI)
	ADDQ       $64, SI
	SUBQ       $16, CX
	JG         loop
	RET
