package kernel

import "golang.org/x/sys/cpu"

// assembly returns the kernels that this processor can run, fastest first.
func assembly() (usable []*Kernel) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT {
		usable = append(usable, &Kernel{"avx512", beginAVX512, advanceAVX512, retireAVX512})
	}
	if cpu.X86.HasAVX2 {
		usable = append(usable, &Kernel{"avx2", beginGo, advanceAVX2, retireGo})
	}
	return usable
}

// Each routine does what its twin in lanes.go does, to whole groups of lanes.

//go:noescape
func beginAVX512(l *lanes, n int, keyA, keyB, index uint64, start Row)

//go:noescape
func advanceAVX512(l *lanes, from, to int, t *Table, weights []float64)

//go:noescape
func retireAVX512(l *lanes, n int, returns []float64) (left int, sunk uint64)

//go:noescape
func advanceAVX2(l *lanes, from, to int, t *Table, weights []float64)
