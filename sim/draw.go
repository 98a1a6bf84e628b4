package sim

import (
	"sort"

	"github.com/rollout/rollout/mdp"
)

// The functions here invert a cumulative distribution at u in [0, 1). Whatever
// rounding has done to the sum, they return something of positive probability.

func drawIndex(p []float64, u float64) int {
	last := 0
	for i := range p {
		if u < p[i] {
			return i
		}
		u -= p[i]
		if p[i] > 0 {
			last = i
		}
	}
	return last
}

func drawOutcome(outcomes []mdp.Outcome, u float64) int {
	last := 0
	for j := range outcomes {
		p := outcomes[j].P
		if u < p {
			return j
		}
		u -= p
		if p > 0 {
			last = j
		}
	}
	return last
}

// origins is a start that is drawn from by bisection.
type origins struct {
	start      mdp.Start
	cumulative []float64 // nil if there is only one origin
}

func newOrigins(start mdp.Start) origins {
	if len(start) == 1 {
		return origins{start: start}
	}
	cumulative, total := make([]float64, len(start)), 0.0
	for i, o := range start {
		total += o.P
		cumulative[i] = total
	}
	return origins{start, cumulative}
}

func (o origins) draw(u float64) mdp.Origin {
	if o.cumulative == nil {
		return o.start[0]
	}
	u *= o.cumulative[len(o.cumulative)-1] // the product rounds to less than the total
	return o.start[sort.Search(len(o.cumulative), func(i int) bool { return u < o.cumulative[i] })]
}
