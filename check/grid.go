package check

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/rollout/rollout/estimator/bounds"
)

// grid counts returns in fine bins: bin j has those above edge j-1 and at most
// edge j. The edges are fixed from a pilot, before any episode is counted.
type grid struct {
	edges           []float64 // the first and last are just outside the proven range
	shown           []float64 // those between the bins of the histogram
	counts          []int64
	lowest, highest []float64 // the returns seen in each bin
}

const (
	pilotQuantiles = 256
	overflowBins   = 48    // on each side, each √2 times as wide as the one before
	outliers       = 0.005 // of the pilot, on each side, are left to the histogram's end bins
)

// newGrid takes a sorted pilot, and the range and rounding of the returns. The
// histogram gets at most the given number of bins.
func newGrid(pilot []float64, proven bounds.Interval, rounding float64, bins int, episodes int64) *grid {
	margin := max(2*rounding, 0x1p-1000)
	seen, all := span(pilot[0], pilot[len(pilot)-1]), proven.Widen(margin)
	g := &grid{shown: histogramEdges(pilot, all, 1e3*margin, bins)}
	edges := append([]float64{all.Lower, all.Upper, proven.Lower + margin, proven.Upper - margin}, g.shown...)
	// Even steps, finer than the sampling error, resolve the tails.
	even := min(max(64, 4*math.Sqrt(float64(episodes))), 8192)
	for k := 1.0; k < even; k++ {
		edges = append(edges, seen.Lower+float64(k/even*seen.Width()))
	}
	// An edge on each side of a quantile gives an atom a bin of its own.
	for k := range pilotQuantiles + 1 {
		x := stat.Quantile(float64(k)/pilotQuantiles, stat.Empirical, pilot, nil)
		edges = append(edges, x-margin, x+margin)
	}
	for k, part := 0, 1.0; k < overflowBins; k++ {
		part /= math.Sqrt2
		edges = append(edges, seen.Lower-float64(part*(seen.Lower-all.Lower)), seen.Upper+float64(part*(all.Upper-seen.Upper)))
	}
	g.edges = sortedSet(slices.DeleteFunc(edges, func(x float64) bool { return !(x >= all.Lower && x <= all.Upper) }))
	n := len(g.edges) + 1
	g.counts = make([]int64, n)
	g.lowest = slices.Repeat([]float64{math.Inf(1)}, n)
	g.highest = slices.Repeat([]float64{math.Inf(-1)}, n)
	return g
}

// histogramEdges returns round numbers, evenly spaced across the bulk of the pilot
// and inside the range. A bulk that is narrower than least is one value.
func histogramEdges(pilot []float64, all bounds.Interval, least float64, bins int) []float64 {
	bulk := span(stat.Quantile(outliers, stat.Empirical, pilot, nil), stat.Quantile(1-outliers, stat.Empirical, pilot, nil))
	if bulk.Width() <= least {
		bulk = overlap(all, bulk.Widen(all.Width()))
	}
	if bulk.Width() <= least {
		return nil
	}
	step, exponent := roundStep(bulk.Width() / float64(bins-1))
	offset := clearOffset(pilot, decimal(step, exponent))
	var edges []float64
	for k := math.Floor(bulk.Lower/decimal(step, exponent)) - 1; ; k++ {
		switch x := decimal(step*(100*k+offset), exponent-2); {
		case x >= bulk.Upper:
			return edges
		case x > bulk.Lower:
			edges = append(edges, x)
		}
	}
}

// roundStep returns the least of 1, 2, 3, 4 or 5 times a power of ten that is at least x.
func roundStep(x float64) (step float64, exponent int) {
	for exponent = int(math.Floor(math.Log10(x))) - 1; ; exponent++ {
		for step = 1; step <= 5; step++ {
			if decimal(step, exponent) >= x {
				return step, exponent
			}
		}
	}
}

// decimal returns digits·10^exponent, as near as typing it would.
func decimal(digits float64, exponent int) float64 {
	if exponent < 0 {
		return digits / math.Pow10(-exponent)
	}
	return digits * math.Pow10(exponent)
}

// clearOffset returns the hundredths of a bin's width to move the edges by, so
// that they are clear of the pilot's atoms. No bracket could say on which side of
// an edge an atom that sits on it falls.
func clearOffset(pilot []float64, width float64) (best float64) {
	fewest := math.MaxInt
	for _, offset := range []float64{0, 50, 25, 10, 5, 1} {
		near := 0
		for k, x := range pilot[1:] {
			if math.Abs(math.Remainder(100*(x/width)-offset, 100)) < 0.4 && x-pilot[k] < 1e-9*width {
				near++
			}
		}
		if near < fewest {
			best, fewest = offset, near
		}
	}
	return best
}

// bin returns the bin of x. It may be called concurrently.
func (g *grid) bin(x float64) int { return sort.SearchFloat64s(g.edges, x) }

// binned is a return and its bin.
type binned struct {
	x   float64
	bin int
}

func (g *grid) count(_ int64, b binned) {
	g.counts[b.bin]++
	g.lowest[b.bin], g.highest[b.bin] = min(g.lowest[b.bin], b.x), max(g.highest[b.bin], b.x)
}

// atMost returns how many returns are at most each edge.
func (g *grid) atMost() []int64 {
	sums := slices.Clone(g.counts[:len(g.edges)])
	for j := 1; j < len(sums); j++ {
		sums[j] += sums[j-1]
	}
	return sums
}

// sample returns the bins that are not empty. Each stands for the middle of the
// returns seen in it, so an atom keeps its value.
func (g *grid) sample() (x, weights []float64) {
	for j, k := range g.counts {
		if k > 0 {
			x, weights = append(x, (g.lowest[j]+g.highest[j])/2), append(weights, float64(k))
		}
	}
	return x, weights
}
