//go:build !amd64

package kernel

func assembly() []*Kernel { return nil }
