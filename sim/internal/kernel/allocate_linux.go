package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// allocate returns n zero slots. A large table asks for huge pages, since
// nearly every step would otherwise miss the TLB.
func allocate(n int) []Slot {
	if n*slotBytes < hugePage/4 {
		return make([]Slot, n)
	}
	size := (n*slotBytes + hugePage - 1) / hugePage * hugePage
	memory := make([]byte, size+hugePage)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % hugePage
	memory = memory[skip:][:size]
	// Both are only advice. The second gives back any small pages that the heap
	// had here already; they hold zeros, and so will their replacements.
	if unix.Madvise(memory, unix.MADV_HUGEPAGE) == nil {
		_ = unix.Madvise(memory, unix.MADV_DONTNEED)
	}
	return unsafe.Slice((*Slot)(unsafe.Pointer(&memory[0])), n)
}
