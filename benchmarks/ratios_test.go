package benchmarks

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/sim"
)

var rules = sim.Rules{Discount: 0.99, Horizon: 500}

func BenchmarkTunedAgainstTextbook(b *testing.B) {
	table := garnet(b)
	start := table.Model().Start()
	tuned, err := sim.NewTuned(b.Context(), table, rules, 1)
	if err != nil {
		b.Fatal(err)
	}
	race(b, table,
		side{"tuned", batches(b, tuned.From(start, sim.Stream{Seed: 1}).Returns, 40_960)},
		side{"textbook", batches(b, newTextbook(table, start[0].State, rules).Returns, 4096)})
}

func BenchmarkTwoWorkersAgainstOne(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("it needs two cores")
	}
	table := garnet(b)
	race(b, table, side{"two", estimates(b, table, 2)}, side{"one", estimates(b, table, 1)})
}

func garnet(b *testing.B) *policy.Table {
	m, err := catalog.Load("garnet:states=64,actions=4,branching=3")
	if err != nil {
		b.Fatal(err)
	}
	return policy.Uniform(m)
}

// A lap is what one side did in one round.
type lap struct {
	episodes, steps int64
	mean, seconds   float64
}

// A side draws other episodes in each round.
type side struct {
	name string
	run  func(round int) lap
}

// batches runs a sampler directly.
func batches(b *testing.B, draw func(context.Context, int64, []float64) (sim.Work, error), episodes int64) func(int) lap {
	returns := make([]float64, episodes)
	return func(round int) lap {
		began := time.Now()
		work, err := draw(b.Context(), int64(round)*episodes, returns)
		seconds := time.Since(began).Seconds()
		if err != nil {
			b.Fatal(err)
		}
		return lap{episodes, work.Steps, estimator.Summarise(returns, 0).Mean, seconds}
	}
}

// estimates runs the estimator, with its blocks, workers and summaries.
func estimates(b *testing.B, table *policy.Table, workers int) func(int) lap {
	return func(round int) lap {
		o := check.Options{Discount: &rules.Discount, Of: []check.Quantity{check.J}}
		o.Episodes, o.Horizon, o.Seed, o.Workers = 200_000, rules.Horizon, uint64(round), workers
		result, err := check.Estimate(b.Context(), table.Model(), table, o)
		if err != nil {
			b.Fatal(err)
		}
		sampled := result.Rows[0].Sampled
		return lap{sampled.Episodes, result.Steps, sampled.Mean, result.Seconds.Sample}
	}
}

// race runs two sides in turn, checks their means, and reports their median speeds and
// the median of their ratio.
func race(b *testing.B, table *policy.Table, fast, slow side) {
	var fastLaps, slowLaps []lap
	for round := 0; b.Loop(); round++ {
		fastLaps, slowLaps = append(fastLaps, fast.run(round)), append(slowLaps, slow.run(round))
	}
	checkMean(b, table, fast.name, fastLaps)
	checkMean(b, table, slow.name, slowLaps)

	fastSpeeds, slowSpeeds := speeds(fastLaps), speeds(slowLaps)
	ratios := make([]float64, len(fastSpeeds))
	for i := range ratios {
		ratios[i] = fastSpeeds[i] / slowSpeeds[i]
	}
	b.ReportMetric(0, "ns/op") // a round's time says nothing
	b.ReportMetric(median(fastSpeeds), fast.name+"-Msteps/s")
	b.ReportMetric(median(slowSpeeds), slow.name+"-Msteps/s")
	b.ReportMetric(median(ratios), fast.name+"/"+slow.name)
}

// checkMean allows five standard errors: a false alarm once in 1.7 million runs.
func checkMean(b *testing.B, table *policy.Table, name string, laps []lap) {
	truncated, err := exact.NewChain(table, rules.Discount).Truncate(b.Context(), rules.Horizon)
	if err != nil {
		b.Fatal(err)
	}
	want, err := truncated.At(table.Model().Start())
	if err != nil {
		b.Fatal(err)
	}
	var sum, n float64
	for _, l := range laps {
		sum, n = sum+l.mean*float64(l.episodes), n+float64(l.episodes)
	}
	tolerance := 5*math.Sqrt(want.Variance.Upper()/n) + want.Mean.Error
	if !(math.Abs(sum/n-want.Mean.Value) <= tolerance) {
		b.Fatalf("%s: the mean is %g; want %g ± %.2g", name, sum/n, want.Mean.Value, tolerance)
	}
}

// speeds returns millions of steps a second.
func speeds(laps []lap) []float64 {
	result := make([]float64, len(laps))
	for i, l := range laps {
		result[i] = float64(l.steps) / l.seconds / 1e6
	}
	return result
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
