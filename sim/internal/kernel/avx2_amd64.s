#include "go_asm.h"
#include "textflag.h"

// A vector holds one field of four lanes. DI points at the first of them in
// lanes.a, so lanes_x(DI) is their field x.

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
// makes the product from two halves, and clobbers Y12.
#define COLUMN(u, width, c) \
	VPSHUFD  $0xf5, u, c;   \
	VPMULUDQ width, u, Y12; \
	VPMULUDQ width, c, c;   \
	VPSRLQ   $32, Y12, Y12; \
	VPADDQ   Y12, c, c;     \
	VPSRLQ   $(32-const_classBits), c, c

// PAIR loads the slots of lanes i and j: their Cut and Next into the halves of
// head, and their Reward into those of tail. The X registers are the lower halves.
#define PAIR(i, j, headX, head, tailX, tail) \
	MOVQ        (lanes_at+8*i)(DI), AX;     \
	MOVQ        (lanes_at+8*j)(DI), BX;     \
	VMOVDQU     (SI)(AX*4), headX;          \
	VINSERTI128 $1, (SI)(BX*4), head, head; \
	VMOVDQU     Slot_Reward(SI)(AX*4), tailX; \
	VINSERTI128 $1, Slot_Reward(SI)(BX*4), tail, tail

#define PREFETCH(i) \
	MOVQ       (lanes_at+8*i)(DI), AX; \
	PREFETCHT0 (SI)(AX*4)

// func advanceAVX2(l *lanes, from, to int, t *Table, weights []float64)
TEXT ·advanceAVX2(SB), NOSPLIT, $0-56
	MOVQ l+0(FP), DI
	MOVQ from+8(FP), R8
	MOVQ to+16(FP), R9
	LEAQ (DI)(R8*8), R8 // the first lane
	LEAQ (DI)(R9*8), R9 // and the end
	MOVQ t+24(FP), DX
	MOVQ Table_slots(DX), SI
	MOVQ (Table_slots+8)(DX), R12
	MOVQ weights_base+32(FP), R10
	MOVQ weights_len+40(FP), R11

	VMOVDQU      Table_widths(DX), Y13
	MOVQ         $0xfffffff8, AX // a row without its class
	VMOVQ        AX, X14
	VPBROADCASTQ X14, Y14
	JMP          next

step:
	VBROADCASTSD (R10), Y7
	MOVQ         R8, DI

group:
	// Load four slots, and transpose them into one vector for each field.
	PAIR(0, 2, X0, Y0, X2, Y2)
	PAIR(1, 3, X1, Y1, X3, Y3)
	VPUNPCKLQDQ Y1, Y0, Y4 // Cut
	VPUNPCKHQDQ Y1, Y0, Y1 // Next
	VPUNPCKLQDQ Y3, Y2, Y5 // Reward[0]
	VPUNPCKHQDQ Y3, Y2, Y2 // Reward[1]

	// Where u - Cut is negative, take side 1. The row is then the low half of Y1.
	VMOVDQU   lanes_u(DI), Y0
	VPSUBQ    Y4, Y0, Y0
	VPSHUFD   $0xf5, Y1, Y3
	VBLENDVPD Y0, Y3, Y1, Y1
	VBLENDVPD Y0, Y2, Y5, Y2
	VMULPD    Y7, Y2, Y2
	VADDPD    lanes_sum(DI), Y2, Y2
	VMOVUPD   Y2, lanes_sum(DI)

	// Draw the next number, and find its slot.
	VMOVDQU lanes_a(DI), Y8
	VMOVDQU lanes_b(DI), Y9
	RANDOM(Y8, Y9, Y10)
	VMOVDQU Y8, lanes_a(DI)
	VMOVDQU Y9, lanes_b(DI)
	VMOVDQU Y10, lanes_u(DI)
	VPERMD  Y13, Y1, Y11
	COLUMN(Y10, Y11, Y6)
	VPAND   Y14, Y1, Y1
	VPADDQ  Y6, Y1, Y1
	VPAND   Y14, Y1, Y1
	VMOVDQU Y1, lanes_at(DI)

	CMPQ R12, $const_prefetchSlots
	JGT  prefetch

more:
	ADDQ $(8*4), DI
	CMPQ DI, R9
	JCS  group
	ADDQ $8, R10

next:
	DECQ R11
	JGE  step
	VZEROUPPER
	RET

prefetch:
	PREFETCH(0)
	PREFETCH(1)
	PREFETCH(2)
	PREFETCH(3)
	JMP more
