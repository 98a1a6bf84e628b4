package estimator

// Summary is all that the intervals need to know of a sample. It is kept of the
// values minus the lower end of their range, so that a large common offset costs
// no precision.
type Summary struct {
	N        int64
	Mean     float64
	M2       float64 // the sum of squared deviations from the mean
	Min, Max float64
}

// Summarise returns the summary of values minus offset.
func Summarise(values []float64, offset float64) Summary {
	if len(values) == 0 {
		return Summary{}
	}
	// Summing differences from the first value keeps a constant sample exact.
	first := values[0]
	lowest, highest, total := first, first, 0.0
	for _, x := range values {
		total += x - first
		if x < lowest {
			lowest = x
		}
		if x > highest {
			highest = x
		}
	}
	shift, m2 := total/float64(len(values)), 0.0
	for _, x := range values {
		d := (x - first) - shift
		m2 += float64(d * d) // the conversion forbids a fused multiply-add
	}
	return Summary{N: int64(len(values)), Mean: (first - offset) + shift, M2: m2, Min: lowest - offset, Max: highest - offset}
}

// Repeat returns the summary of n copies of x.
func Repeat(x float64, n int64) Summary { return Summary{N: n, Mean: x, Min: x, Max: x} }

// Merge returns the summary of both samples, by Chan's update. Its last bits
// depend on the order of merging.
func (s Summary) Merge(t Summary) Summary {
	if s.N == 0 {
		return t
	}
	if t.N == 0 {
		return s
	}
	n := s.N + t.N
	delta, share := t.Mean-s.Mean, float64(t.N)/float64(n)
	return Summary{
		N:    n,
		Mean: s.Mean + float64(delta*share),
		M2:   s.M2 + t.M2 + float64(delta*delta*float64(s.N)*share),
		Min:  min(s.Min, t.Min),
		Max:  max(s.Max, t.Max),
	}
}

// Variance returns the unbiased sample variance, or 0 for fewer than two values.
func (s Summary) Variance() float64 {
	if s.N < 2 {
		return 0
	}
	return s.M2 / float64(s.N-1)
}
