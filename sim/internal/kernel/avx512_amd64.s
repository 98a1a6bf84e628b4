#include "go_asm.h"
#include "textflag.h"

// A vector holds one field of eight lanes. DI points at the first of them in
// lanes.a, so lanes_x(DI) is their field x.

// RANDOM is random: it sets u, and moves the state (a, b) on. It clobbers Z14.
#define RANDOM(a, b, u) \
	VPADDQ     a, b, u;          \
	VPROLQ     $17, u, u;        \
	VPADDQ     a, u, u;          \
	VPXORQ     a, b, b;          \
	VPROLQ     $49, a, a;        \
	VPSLLQ     $21, b, Z14;      \
	VPTERNLOGQ $0x96, Z14, b, a; \
	VPROLQ     $28, b, b

// COLUMN sets c to column(u, width)<<classBits, plus stray bits below that. It
// makes the product from two halves, and clobbers Z14.
#define COLUMN(u, width, c) \
	VPSHUFD  $0xf5, u, c;   \
	VPMULUDQ width, u, Z14; \
	VPMULUDQ width, c, c;   \
	VPSRLQ   $32, Z14, Z14; \
	VPADDQ   Z14, c, c;     \
	VPSRLQ   $(32-const_classBits), c, c

// MIX is the finaliser in rng.EpisodeKey, with its multipliers in Z16 and Z17.
#define MIX(z) \
	VPSRLQ  $30, z, Z14; \
	VPXORQ  Z14, z, z;   \
	VPMULLQ Z16, z, z;   \
	VPSRLQ  $27, z, Z14; \
	VPXORQ  Z14, z, z;   \
	VPMULLQ Z17, z, z;   \
	VPSRLQ  $31, z, Z14; \
	VPXORQ  Z14, z, z

// PAIR loads the slots of lanes i and j into the halves of z, whose lower half
// is y. Gather instructions are slower on every processor, and on some by far.
#define PAIR(i, j, y, z) \
	MOVQ         (lanes_at+8*i)(DI), AX; \
	MOVQ         (lanes_at+8*j)(DI), BX; \
	VMOVDQU      (SI)(AX*4), y;          \
	VINSERTI64X4 $1, (SI)(BX*4), z, z

#define PREFETCH(i) \
	MOVQ       (lanes_at+8*i)(DI), AX; \
	PREFETCHT0 (SI)(AX*4)

#define SPLAT(value, z) \
	MOVQ         value, AX; \
	VPBROADCASTQ AX, z

DATA counting<>+0(SB)/8, $0x0706050403020100
GLOBL counting<>(SB), RODATA|NOPTR, $8

// func beginAVX512(l *lanes, n int, from *launch)
TEXT ·beginAVX512(SB), NOSPLIT, $0-24
	MOVQ l+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ from+16(FP), SI
	SPLAT($0xbf58476d1ce4e5b9, Z16)
	SPLAT($0x94d049bb133111eb, Z17)
	SPLAT($0x9e3779b97f4a7c15, Z18)
	SPLAT($const_group, Z19)
	SPLAT($-const_classes, Z20)
	SPLAT(launch_keyB(SI), Z21)
	SPLAT(launch_width(SI), Z22)
	SPLAT(launch_first(SI), Z23)
	VPSLLQ $const_classBits, Z23, Z23

	// Z4 is i, and Z5 is keyA + (index+i)·golden, which rises by Z18 a group.
	VPMOVZXBQ   counting<>(SB), Z4
	VPADDQ.BCST launch_index(SI), Z4, Z5
	VPMULLQ     Z18, Z5, Z5
	VPADDQ.BCST launch_keyA(SI), Z5, Z5
	VPMULLQ     Z19, Z18, Z18
	VPXORQ      Z6, Z6, Z6

group:
	VMOVDQA64 Z5, Z0
	MIX(Z0)
	VPXORQ    Z21, Z0, Z1
	MIX(Z1)
	RANDOM(Z0, Z1, Z2)
	COLUMN(Z2, Z22, Z3)
	VPANDQ    Z20, Z3, Z3
	VPADDQ    Z23, Z3, Z3
	VMOVDQU64 Z0, lanes_a(DI)
	VMOVDQU64 Z1, lanes_b(DI)
	VMOVDQU64 Z2, lanes_u(DI)
	VMOVDQU64 Z3, lanes_at(DI)
	VMOVDQU64 Z6, lanes_sum(DI)
	VMOVDQU64 Z4, lanes_episode(DI)
	VPADDQ    Z19, Z4, Z4
	VPADDQ    Z18, Z5, Z5
	ADDQ      $(8*const_group), DI
	SUBQ      $const_group, CX
	JGT       group
	VZEROUPPER
	RET

// func advanceAVX512(l *lanes, from, to int, t *Table, weights []float64)
TEXT ·advanceAVX512(SB), NOSPLIT, $0-56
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

	VBROADCASTI64X4 Table_widths(DX), Z16 // twice, as VPERMD reads four bits of a row
	SPLAT($0xfffffff8, Z17)               // a row without its class
	JMP             next

step:
	VBROADCASTSD (R10), Z18
	MOVQ         R8, DI

group:
	// Load eight slots, and transpose them into one vector for each field.
	PAIR(0, 2, Y0, Z0)
	PAIR(1, 3, Y1, Z1)
	PAIR(4, 6, Y2, Z2)
	PAIR(5, 7, Y3, Z3)
	VPUNPCKLQDQ Z1, Z0, Z4        // Cut and Reward[0] of lanes 0 to 3
	VPUNPCKHQDQ Z1, Z0, Z5        // Next and Reward[1]
	VPUNPCKLQDQ Z3, Z2, Z6        // the same of lanes 4 to 7
	VPUNPCKHQDQ Z3, Z2, Z7
	VSHUFI64X2  $0x88, Z6, Z4, Z0 // Cut
	VSHUFI64X2  $0x88, Z7, Z5, Z1 // Next
	VSHUFI64X2  $0xdd, Z6, Z4, Z2 // Reward[0]

	// Where u < Cut, take side 1. The row is then the low half of Z1.
	VPCMPUQ    $6, lanes_u(DI), Z0, K1
	VSHUFI64X2 $0xdd, Z7, Z5, K1, Z2
	VPSRLQ     $32, Z1, K1, Z1
	VMULPD     Z18, Z2, Z2
	VADDPD     lanes_sum(DI), Z2, Z2
	VMOVUPD    Z2, lanes_sum(DI)

	// Draw the next number, and find its slot.
	VMOVDQU64 lanes_a(DI), Z8
	VMOVDQU64 lanes_b(DI), Z9
	RANDOM(Z8, Z9, Z10)
	VMOVDQU64 Z8, lanes_a(DI)
	VMOVDQU64 Z9, lanes_b(DI)
	VMOVDQU64 Z10, lanes_u(DI)
	VPERMD    Z16, Z1, Z11
	COLUMN(Z10, Z11, Z12)
	VPANDQ    Z17, Z1, Z1
	VPADDQ    Z12, Z1, Z1
	VPANDQ    Z17, Z1, Z1
	VMOVDQU64 Z1, lanes_at(DI)

	CMPQ R12, $const_prefetchSlots
	JGT  prefetch

more:
	ADDQ $(8*8), DI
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
	PREFETCH(4)
	PREFETCH(5)
	PREFETCH(6)
	PREFETCH(7)
	JMP more
