// The loops of advanceGo, for any width of vector.
//
// A step has two halves. AIM draws a lane's number and finds the slot that it
// picks; TAKE reads that slot, pays its reward and finds the next row. Between
// the two, every other lane has a turn, which gives the slot time to arrive.
// Meanwhile lanes.u holds the number, and lanes.row the slot's index shifted
// up by classBits, which is a quarter of its offset in bytes.
//
//	DI      a vector's first lane in lanes.a, so lanes_x(DI) is its field x
//	CX      the same of the vector before
//	R8, R9  the first lane, and the end
//	DX, SI  the table, and its slots
//	R10     the step's weight
//	R11     the last weight
//
// The including file defines AIM, TAKE, LOAD_ROW, STORE_ROW, LOAD_WEIGHT,
// PREFETCH_ALL and VECTOR_BYTES.

// PREFETCH asks for the slot of lane i of the vector before. That one's index
// was stored long enough ago to be read without a wait.
#define PREFETCH(hint, i) \
	MOVQ (lanes_row+8*i)(CX), AX; \
	hint (SI)(AX*4)

// NEXT_VECTOR ends a loop over the lanes.
#define NEXT_VECTOR(loop) \
	MOVQ DI, CX;            \
	ADDQ $VECTOR_BYTES, DI; \
	CMPQ DI, R9;            \
	JCS  loop;              \
	MOVQ R8, DI

// ADVANCE takes the lanes in DI, from and to in R8 and R9, the table in DX, and
// the weights and their number in R10 and R11. It aims the first step, then
// takes each step and aims the next, in a loop that suits the table's
// locality, and takes the last.
#define ADVANCE \
	LEAQ (DI)(R8*8), R8;                     \
	LEAQ (DI)(R9*8), R9;                     \
	LEAQ -8(R10)(R11*8), R11;                \
	MOVQ Table_slots(DX), SI;                \
	MOVQ R8, DI;                             \
	MOVQ R8, CX;                             \
first:                                       \
	LOAD_ROW;                                \
	AIM;                                     \
	CMPB Table_locality(DX), $const_cached;  \
	JEQ  aimed;                              \
	PREFETCH_ALL(PREFETCHT0);                \
aimed:                                       \
	NEXT_VECTOR(first);                      \
step:                                        \
	LOAD_WEIGHT;                             \
	CMPQ R10, R11;                           \
	JEQ  last;                               \
	ADDQ $8, R10;                            \
	CMPB Table_locality(DX), $const_distant; \
	JEQ  distant;                            \
	JHI  scattered;                          \
cached:                                      \
	TAKE;                                    \
	AIM;                                     \
	NEXT_VECTOR(cached);                     \
	JMP  step;                               \
distant:                                     \
	TAKE;                                    \
	AIM;                                     \
	PREFETCH_ALL(PREFETCHT0);                \
	NEXT_VECTOR(distant);                    \
	JMP  step;                               \
scattered:                                   \
	TAKE;                                    \
	AIM;                                     \
	PREFETCH_ALL(PREFETCHNTA);               \
	NEXT_VECTOR(scattered);                  \
	JMP  step;                               \
last:                                        \
	TAKE;                                    \
	STORE_ROW;                               \
	NEXT_VECTOR(last)
