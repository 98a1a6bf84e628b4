#include "go_asm.h"
#include "textflag.h"
#include "advance_amd64.h"

// A vector holds one field of four lanes.
//
//	Y1  the rows, in the low halves
//	Y7  the weight
//	Y13 the table's widths
//	Y14 the mask that leaves a row without its class
//	Y15 zero

#define VECTOR_BYTES 32
#define LOAD_WEIGHT VBROADCASTSD (R10), Y7
#define LOAD_ROW VMOVDQU lanes_row(DI), Y1
#define STORE_ROW VPBLENDD $0xaa, Y15, Y1, Y1; VMOVDQU Y1, lanes_row(DI)
#define PREFETCH_ALL(hint) PREFETCH(hint, 0); PREFETCH(hint, 1); PREFETCH(hint, 2); PREFETCH(hint, 3)

// ROTATE is bits.RotateLeft64. It clobbers Y12.
#define ROTATE(k, y) \
	VPSRLQ $(64-k), y, Y12; \
	VPSLLQ $k, y, y;        \
	VPOR   Y12, y, y

// RANDOM is random: it sets u, and moves the state (a, b) on. It clobbers Y12.
#define RANDOM(a, b, u) \
	VPADDQ a, b, u;     \
	ROTATE(17, u);      \
	VPADDQ a, u, u;     \
	VPXOR  a, b, b;     \
	ROTATE(49, a);      \
	VPSLLQ $21, b, Y12; \
	VPXOR  b, a, a;     \
	VPXOR  Y12, a, a;   \
	ROTATE(28, b)

// COLUMN sets c to column(u, width)<<classBits, plus stray bits below that. It
// makes the product from the two halves of u, and clobbers Y12.
#define COLUMN(u, width, c) \
	VPSHUFD  $0xf5, u, c;   \
	VPMULUDQ width, u, Y12; \
	VPMULUDQ width, c, c;   \
	VPSRLQ   $32, Y12, Y12; \
	VPADDQ   Y12, c, c;     \
	VPSRLQ   $(32-const_classBits), c, c

// AIM is the first half of stepGo, up to the slot's address.
#define AIM \
	VMOVDQU lanes_a(DI), Y8;  \
	VMOVDQU lanes_b(DI), Y9;  \
	RANDOM(Y8, Y9, Y10);      \
	VMOVDQU Y8, lanes_a(DI);  \
	VMOVDQU Y9, lanes_b(DI);  \
	VMOVDQU Y10, lanes_u(DI); \
	VPERMD  Y13, Y1, Y11;     \
	COLUMN(Y10, Y11, Y6);     \
	VPAND   Y14, Y1, Y1;      \
	VPADDQ  Y6, Y1, Y1;       \
	VPAND   Y14, Y1, Y1;      \
	VMOVDQU Y1, lanes_row(DI)

// PAIR loads the slots of lanes i and j: their Cut and Next into the halves of
// head, and their Reward into those of tail. The X registers are the lower halves.
#define PAIR(i, j, headX, head, tailX, tail) \
	MOVQ        (lanes_row+8*i)(DI), AX;      \
	MOVQ        (lanes_row+8*j)(DI), BX;      \
	VMOVDQU     (SI)(AX*4), headX;            \
	VINSERTI128 $1, (SI)(BX*4), head, head;   \
	VMOVDQU     Slot_Reward(SI)(AX*4), tailX; \
	VINSERTI128 $1, Slot_Reward(SI)(BX*4), tail, tail

// TAKE is the rest of stepGo. In place of gathering each field, it loads four
// whole slots and transposes them.
#define TAKE \
	PAIR(0, 2, X0, Y0, X2, Y2);        \
	PAIR(1, 3, X1, Y1, X3, Y3);        \
	VPUNPCKLQDQ Y1, Y0, Y4;            /* Cut */ \
	VPUNPCKHQDQ Y1, Y0, Y1;            /* Next */ \
	VPUNPCKLQDQ Y3, Y2, Y5;            /* Reward[0] */ \
	VPUNPCKHQDQ Y3, Y2, Y2;            /* Reward[1] */ \
	VMOVDQU     lanes_u(DI), Y0;       \
	VPSUBQ      Y4, Y0, Y0;            /* the sign is the side */ \
	VPSHUFD     $0xf5, Y1, Y3;         \
	VBLENDVPD   Y0, Y3, Y1, Y1;        \
	VBLENDVPD   Y0, Y2, Y5, Y2;        \
	VMULPD      Y7, Y2, Y2;            \
	VADDPD      lanes_sum(DI), Y2, Y2; \
	VMOVUPD     Y2, lanes_sum(DI)

// func advanceAVX2(l *lanes, from, to int, t *Table, weights []float64)
TEXT ·advanceAVX2(SB), NOSPLIT, $0-56
	MOVQ         l+0(FP), DI
	MOVQ         from+8(FP), R8
	MOVQ         to+16(FP), R9
	MOVQ         t+24(FP), DX
	MOVQ         weights_base+32(FP), R10
	MOVQ         weights_len+40(FP), R11
	VMOVDQU      Table_widths(DX), Y13
	MOVQ         $((1<<32)-const_classes), AX
	VMOVQ        AX, X14
	VPBROADCASTQ X14, Y14
	VPXOR        Y15, Y15, Y15
	ADVANCE
	VZEROUPPER
	RET
