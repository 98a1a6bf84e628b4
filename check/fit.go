package check

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// misfit returns the logarithm of a likelihood ratio: that of the counts under laws
// near the exact one, against that under the exact one. If the exact law is right
// the ratio is a martingale of mean 1, so it ever reaches 1/α with probability at
// most α, however rare the histories.
//
// The nearby laws are Dirichlet around the exact one. Their concentrations run from
// 1/4096 to 64 times the planned episodes, for faults both gross and slight.
func misfit(rows []HistoryRow, planned int64) float64 {
	const scales = 10
	best := math.Inf(-1)
	for k := range scales {
		concentration := math.Ldexp(float64(planned), 6-2*k)
		var logRatio, size, total, n float64
		add := func(sign, x float64) {
			logRatio += float64(sign * x)
			size += math.Abs(x)
		}
		for _, row := range rows {
			p, count := max(row.Exact.Upper(), 1e-300), float64(row.Count)
			a := float64(concentration * p)
			total, n = total+a, n+count
			if count > 0 {
				add(1, logGamma(a+count))
				add(-1, logGamma(a))
				add(-count, math.Log(p))
				size += count * math.Abs(math.Log(p))
			}
		}
		add(-1, logGamma(total+n))
		add(1, logGamma(total))
		best = max(best, logRatio-float64(size*0x1p-45))
	}
	return best - math.Log(scales) // no more than the logarithm of the mean ratio
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// ChiSquare is Pearson's test. It is approximate, so no verdict rests on it.
type ChiSquare struct {
	Statistic float64
	Freedom   int
	P         float64 // of a statistic at least as large
}

// chiSquare pools neighbouring rows, which are by falling probability, into cells
// that each expect at least five episodes.
func chiSquare(rows []HistoryRow, episodes int64) *ChiSquare {
	var observed, expected []float64
	var seen, due float64
	for _, row := range rows {
		seen += float64(row.Count)
		due += float64(float64(episodes) * row.Exact.Value)
		if due >= 5 {
			observed, expected, seen, due = append(observed, seen), append(expected, due), 0, 0
		}
	}
	last := len(expected) - 1
	if last < 1 {
		return nil
	}
	observed[last] += seen
	expected[last] += due
	// The library's last bits may differ between processors.
	statistic := sixDigits(stat.ChiSquare(observed, expected))
	return &ChiSquare{statistic, last, sixDigits(distuv.ChiSquared{K: float64(last)}.Survival(statistic))}
}

// sixDigits rounds x to six significant digits, and anything below 1e-300 to 0.
func sixDigits(x float64) float64 {
	if math.Abs(x) < 1e-300 {
		return 0
	}
	exponent := int(math.Floor(math.Log10(math.Abs(x)))) - 5
	return decimal(math.Round(decimal(x, -exponent)), exponent)
}
