#include "go_asm.h"
#include "textflag.h"
#include "advance_amd64.h"

// A vector holds one field of eight lanes.
//
//	Z1  the rows, in the low halves
//	Z16 the table's widths, twice over, since VPERMD reads four bits of a row
//	Z17 the mask that leaves a row without its class
//	Z18 the weight
//	Z19 the mask that leaves the low half

#define VECTOR_BYTES 64
#define LOAD_WEIGHT VBROADCASTSD (R10), Z18
#define LOAD_ROW VMOVDQU64 lanes_row(DI), Z1
#define STORE_ROW VPANDQ Z19, Z1, Z1; VMOVDQU64 Z1, lanes_row(DI)
#define PREFETCH_ALL(hint) \
	PREFETCH(hint, 0); PREFETCH(hint, 1); PREFETCH(hint, 2); PREFETCH(hint, 3); \
	PREFETCH(hint, 4); PREFETCH(hint, 5); PREFETCH(hint, 6); PREFETCH(hint, 7)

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
// makes the product from the two halves of u, and clobbers Z14.
#define COLUMN(u, width, c) \
	VPSHUFD  $0xf5, u, c;   \
	VPMULUDQ width, u, Z14; \
	VPMULUDQ width, c, c;   \
	VPSRLQ   $32, Z14, Z14; \
	VPADDQ   Z14, c, c;     \
	VPSRLQ   $(32-const_classBits), c, c

// AIM is the first half of stepGo, up to the slot's address. It stores that in
// halves, from which the scalar loads that follow get their values sooner.
#define AIM \
	VMOVDQU64     lanes_a(DI), Z8;   \
	VMOVDQU64     lanes_b(DI), Z9;   \
	RANDOM(Z8, Z9, Z10);             \
	VMOVDQU64     Z8, lanes_a(DI);   \
	VMOVDQU64     Z9, lanes_b(DI);   \
	VMOVDQU64     Z10, lanes_u(DI);  \
	VPERMD        Z16, Z1, Z11;      \
	COLUMN(Z10, Z11, Z12);           \
	VPANDQ        Z17, Z1, Z1;       \
	VPADDQ        Z12, Z1, Z1;       \
	VPANDQ        Z17, Z1, Z1;       \
	VMOVDQU       Y1, lanes_row(DI); \
	VEXTRACTI64X4 $1, Z1, (lanes_row+32)(DI)

// PAIR loads the slots of lanes i and j into the halves of z, whose lower half is y.
#define PAIR(i, j, y, z) \
	MOVQ         (lanes_row+8*i)(DI), AX; \
	MOVQ         (lanes_row+8*j)(DI), BX; \
	VMOVDQU      (SI)(AX*4), y;           \
	VINSERTI64X4 $1, (SI)(BX*4), z, z

// TAKE is the rest of stepGo. In place of gathering each field, it loads eight
// whole slots and transposes them.
#define TAKE \
	PAIR(0, 2, Y0, Z0);                  \
	PAIR(1, 3, Y1, Z1);                  \
	PAIR(4, 6, Y2, Z2);                  \
	PAIR(5, 7, Y3, Z3);                  \
	VPUNPCKLQDQ Z1, Z0, Z4;              /* Cut and Reward[0] of lanes 0 to 3 */ \
	VPUNPCKHQDQ Z1, Z0, Z5;              /* Next and Reward[1] */ \
	VPUNPCKLQDQ Z3, Z2, Z6;              /* the same of lanes 4 to 7 */ \
	VPUNPCKHQDQ Z3, Z2, Z7;              \
	VSHUFI64X2  $0x88, Z6, Z4, Z0;       /* Cut */ \
	VSHUFI64X2  $0x88, Z7, Z5, Z1;       /* Next */ \
	VSHUFI64X2  $0xdd, Z6, Z4, Z2;       /* Reward[0] */ \
	VPCMPUQ     $6, lanes_u(DI), Z0, K1; /* where Cut > u, */ \
	VSHUFI64X2  $0xdd, Z7, Z5, K1, Z2;   /* Reward[1] instead, */ \
	VPSRLQ      $32, Z1, K1, Z1;         /* and Next[1] */ \
	VMULPD      Z18, Z2, Z2;             \
	VADDPD      lanes_sum(DI), Z2, Z2;   \
	VMOVUPD     Z2, lanes_sum(DI)

#define SPLAT(value, z) \
	MOVQ         value, AX; \
	VPBROADCASTQ AX, z

// COUNTING sets z, whose lowest quarter is x, to 0, 1, ..., 7.
#define COUNTING(x, z) \
	MOVQ      $0x0706050403020100, AX; \
	VMOVQ     AX, x;                   \
	VPMOVZXBQ x, z

// func advanceAVX512(l *lanes, from, to int, t *Table, weights []float64)
TEXT ·advanceAVX512(SB), NOSPLIT, $0-56
	MOVQ            l+0(FP), DI
	MOVQ            from+8(FP), R8
	MOVQ            to+16(FP), R9
	MOVQ            t+24(FP), DX
	MOVQ            weights_base+32(FP), R10
	MOVQ            weights_len+40(FP), R11
	VBROADCASTI64X4 Table_widths(DX), Z16
	SPLAT($((1<<32)-const_classes), Z17)
	SPLAT($((1<<32)-1), Z19)
	ADVANCE
	VZEROUPPER
	RET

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

// func beginAVX512(l *lanes, n int, keyA, keyB, index uint64, start Row)
TEXT ·beginAVX512(SB), NOSPLIT, $0-44
	MOVQ         l+0(FP), DI
	MOVQ         n+8(FP), CX
	SPLAT($0xbf58476d1ce4e5b9, Z16)
	SPLAT($0x94d049bb133111eb, Z17)
	SPLAT($0x9e3779b97f4a7c15, Z18) // golden
	SPLAT($const_group, Z19)
	SPLAT(keyA+16(FP), Z20)
	SPLAT(keyB+24(FP), Z21)
	SPLAT(index+32(FP), Z5)
	MOVL         start+40(FP), AX
	VPBROADCASTQ AX, Z22
	VPXORQ       Z23, Z23, Z23

	// Z4 is i, and Z5 is keyA + (index+i)·golden, which rises by Z18 a group.
	COUNTING(X4, Z4)
	VPADDQ    Z4, Z5, Z5
	VPMULLQ   Z18, Z5, Z5
	VPADDQ    Z20, Z5, Z5
	VPMULLQ   Z19, Z18, Z18

group:
	VMOVDQA64 Z5, Z0
	MIX(Z0)
	VPXORQ    Z21, Z0, Z1
	MIX(Z1)
	VMOVDQU64 Z0, lanes_a(DI)
	VMOVDQU64 Z1, lanes_b(DI)
	VMOVDQU64 Z22, lanes_row(DI)
	VMOVDQU64 Z23, lanes_sum(DI)
	VMOVDQU64 Z4, lanes_episode(DI)
	VPADDQ    Z19, Z4, Z4
	VPADDQ    Z18, Z5, Z5
	ADDQ      $VECTOR_BYTES, DI
	SUBQ      $const_group, CX
	JGT       group
	VZEROUPPER
	RET

// KEEP appends one field of the lanes in K2 to the R8 lanes kept so far. The
// rest of the vector falls on lanes already read, and holds valid rows.
#define KEEP(field) \
	VMOVDQU64   field(DI), Z0; \
	VPCOMPRESSQ Z0, K2, Z0;    \
	VMOVDQU64   Z0, field(BX)(R8*8)

// retireAVX512 differs from retireGo in keeping the lanes in order.
//
// func retireAVX512(l *lanes, n int, returns []float64) (left int, sunk uint64)
TEXT ·retireAVX512(SB), NOSPLIT, $0-56
	MOVQ   l+0(FP), BX
	MOVQ   n+8(FP), CX
	MOVQ   returns_base+16(FP), SI
	MOVQ   BX, DI
	XORL   R8, R8
	SPLAT($(const_sinkSlots<<const_classBits), Z16)
	COUNTING(X4, Z4)
	VPXORQ Z5, Z5, Z5

group:
	VPBROADCASTQ CX, Z0
	VPCMPUQ      $1, Z0, Z4, K3      // the lanes below n
	VMOVDQU64    lanes_row(DI), Z1
	VPCMPUQ      $1, Z16, Z1, K3, K1 // those in the sink
	KANDNB       K3, K1, K2          // and the others
	VPADDQ       Z1, Z5, K1, Z5
	VMOVDQU64    lanes_episode(DI), Z2
	VMOVUPD      lanes_sum(DI), Z3
	VSCATTERQPD  Z3, K1, (SI)(Z2*8)
	KEEP(lanes_a)
	KEEP(lanes_b)
	KEEP(lanes_row)
	KEEP(lanes_sum)
	KEEP(lanes_episode)
	KMOVB        K2, AX
	POPCNTL      AX, AX
	ADDQ         AX, R8
	ADDQ         $VECTOR_BYTES, DI
	SUBQ         $const_group, CX
	JGT          group

	// Add up the eight sums of sink rows.
	VEXTRACTI64X4 $1, Z5, Y0
	VPADDQ        Y0, Y5, Y5
	VEXTRACTI128  $1, Y5, X0
	VPADDQ        X0, X5, X5
	VPSHUFD       $0xee, X5, X0
	VPADDQ        X0, X5, X5
	VMOVQ         X5, AX
	SHRQ          $const_classBits, AX
	MOVQ          R8, left+40(FP)
	MOVQ          AX, sunk+48(FP)
	VZEROUPPER
	RET
