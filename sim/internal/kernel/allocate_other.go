//go:build !linux

package kernel

func allocate(n int) []Slot { return make([]Slot, n) }
