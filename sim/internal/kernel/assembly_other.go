package kernel

func assembly() []*Kernel { return nil }
