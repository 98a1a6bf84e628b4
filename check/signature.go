package check

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
)

// Signature hashes the policy's table and the returns of the first episodes of some
// rows. If a sampler comes to draw other episodes from the same seed, it changes. So
// a tool can tell whether saved tallies belong to this plan.
func (p *Plan) Signature(ctx context.Context) ([]byte, error) {
	const rows, episodes, steps = 8, 64, 2000
	hash, word := sha256.New(), make([]byte, 8)
	add := func(numbers ...float64) {
		for _, x := range numbers {
			binary.LittleEndian.PutUint64(word, math.Float64bits(x))
			hash.Write(word)
		}
	}
	for n := 0; p.table != nil && n < p.table.Nodes(); n++ {
		add(p.table.Probabilities(n)...)
	}
	// A row that begins at a terminal state would show nothing, and each estimator
	// has a sampler of its own.
	groups, live := p.groups(), make([][]int, slices.Max(p.options.Estimators)+1)
	for g, group := range groups {
		if e := p.rows[group.from].estimator; p.cuts[g].Steps > 0 {
			live[e] = append(live[e], g)
		}
	}
	for _, candidates := range live {
		count := min(rows, len(candidates))
		for k := range count {
			g := candidates[k*len(candidates)/count]
			returns := make([]float64, min(p.jobs[g].Episodes, episodes, int64(1+steps/(1+p.cuts[g].Steps))))
			work, err := p.source(p.rows[groups[g].from]).Returns(ctx, 0, returns)
			if err != nil {
				return nil, err
			}
			add(append(returns, float64(work.Steps))...)
		}
	}
	return hash.Sum(nil), nil
}
