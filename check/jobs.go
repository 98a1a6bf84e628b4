package check

import (
	"context"
	"math"

	"github.com/rollout/rollout/estimator"
	"github.com/rollout/rollout/estimator/bounds"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/sim"
)

// makeJobs gives each group of rows its statistics and its number of episodes.
func (p *Plan) makeJobs(ctx context.Context) error {
	ranges := map[sim.Estimator]bounds.Ranges{}
	cost, budget := p.cost(), p.budget()
	for g, group := range p.groups() {
		rows := p.rows[group.from:group.to]
		e := rows[0].estimator
		if _, ok := ranges[e]; !ok {
			r, err := p.bounds.Ranges(ctx, p.horizon, bounds.Scoring{MeanRewards: e == sim.MeanReward, Stopped: e == sim.Geometric})
			if err != nil {
				return err
			}
			ranges[e] = r
		}
		length := p.length(g)
		if rows[0].quantity == Gradient { // a step adds to the row of every action
			length *= 1 + float64(p.model.NumPairs())/float64(4*p.model.NumStates())
		}
		recorded := p.size(length, length, min(budget, recordingBudget))
		switch rows[0].quantity {
		case Occupancy:
			p.jobs = append(p.jobs, p.occupancyJob(rows, p.cuts[g], recorded))
		case Gradient:
			p.jobs = append(p.jobs, p.gradientJob(rows, p.cuts[g], ranges[e], recorded))
		default:
			st := p.returnStatistic(ranges[e], g)
			shared := cost
			if rows[0].quantity == J { // the headline gets a tenth of the budget, however many rows follow
				shared = min(cost, 10*p.length(g)*float64(len(p.options.Estimators)))
			}
			p.jobs = append(p.jobs, estimator.Returns(p.source(rows[0]), st, p.size(p.length(g), shared, budget)))
		}
	}
	if p.options.Horizon == 0 && p.horizon == p.longestHorizon() {
		p.note("Episodes are cut at %d steps to keep within the budget, and the intervals include what the rest may be worth. Give a longer horizon to narrow them.", p.horizon)
	}
	return p.checkPrecision()
}

func (p *Plan) checkPrecision() error {
	for _, job := range p.jobs {
		for _, st := range job.Statistics {
			if err := st.Reachable(p.options.Precision); job.Precision > 0 && err != nil {
				return err
			}
		}
	}
	return nil
}

// returnStatistic describes the return of a group's episodes.
func (p *Plan) returnStatistic(ranges bounds.Ranges, g int) estimator.Statistic {
	st := estimator.Statistic{
		Range:    ranges.ByStart[g],
		Tail:     p.cuts[g].Tail,
		Rounding: ranges.Rounding,
		Sign:     p.bounds.Rewards().Sign(),
	}
	if st.Range == (bounds.Interval{}) && (st.Sign != 0 || p.cuts[g].Steps == 0) {
		st.Rounding = 0 // nothing but zeros is ever added
	}
	return st
}

// occupancyJob estimates Σ γ^t·[S_t = s], over the steps at which an action is taken.
func (p *Plan) occupancyJob(rows []row, cut bounds.Cut, size estimator.Size) estimator.Job {
	most := bounds.Weight(p.gamma, p.horizon)
	visits := estimator.Statistic{Range: bounds.Interval{Upper: most}, Rounding: bounds.Rounding(p.horizon, most), Sign: 1}
	if !p.finite {
		visits.Tail = bounds.Tail(bounds.Interval{Upper: p.bounds.Remaining()}, cut.Weight, p.horizon)
	}
	statistics := make([]estimator.Statistic, len(rows))
	for i, r := range rows {
		if !p.model.Terminal(r.state) {
			statistics[i] = visits
		}
	}
	first := p.firstRows(rows)
	return estimator.Measure(p.source(rows[0]), statistics, size, func(h *mdp.History, x *estimator.Vector) {
		weight := 1.0
		for _, s := range h.States[:h.T()] {
			if i := first[s]; i != none {
				x.Add(int(i), weight)
			}
			weight *= p.gamma
		}
	})
}

// gradientJob is REINFORCE: the estimate for the logit of (s, a) is
//
//	Σ_t [S_t = s]·([A_t = a] - π(a|s))·γ^t·G_t,
//
// where G_t is the return from step t on. A forced first action has no term.
func (p *Plan) gradientJob(rows []row, cut bounds.Cut, ranges bounds.Ranges, size estimator.Size) estimator.Job {
	most := bounds.Weight(p.gamma, p.horizon)
	// What follows the horizon is missing from each of the T terms before it, and
	// so are all the later terms.
	var tail bounds.Interval
	if !p.finite {
		missing := p.bounds.Values().Magnitude() * (float64(p.horizon) + p.bounds.Remaining())
		tail = bounds.Tail(bounds.Interval{Lower: -missing, Upper: missing}, cut.Weight, p.horizon)
	}
	statistics := make([]estimator.Statistic, len(rows))
	for i, r := range rows {
		position, _ := p.model.Position(r.state, r.action)
		if pi := p.table.Probabilities(r.state); !certain(pi, position) {
			taken := ranges.ToGo.Scale(1 - pi[position])
			passed := bounds.Interval{}.Sub(ranges.ToGo.Scale(pi[position]))
			statistics[i] = estimator.Statistic{
				Range:    taken.Union(passed).Scale(most),
				Tail:     tail,
				Rounding: 2 * most * ranges.Rounding,
			}
		}
	}
	first := p.firstRows(rows)
	forced := forcedStates(p.options.Start)
	power := powers(p.gamma, p.horizon)
	return estimator.Measure(p.source(rows[0]), statistics, size, func(h *mdp.History, x *estimator.Vector) {
		toGo := 0.0
		for t := h.T() - 1; t >= 0; t-- {
			toGo = h.Rewards[t] + float64(p.gamma*toGo)
			s := h.States[t]
			if first[s] == none || toGo == 0 || (t == 0 && forced[s]) {
				continue
			}
			term := power(t) * toGo
			for i, pi := range p.table.Probabilities(s) {
				score := -pi
				if p.model.Available(s)[i] == h.Actions[t] {
					score++
				}
				x.Add(int(first[s])+i, float64(score*term))
			}
		}
	})
}

// powers returns γ^t as a function of t ≤ most, much faster than math.Pow.
func powers(gamma float64, most int) func(t int) float64 {
	const stride = 1024
	fine, coarse := make([]float64, stride), make([]float64, most/stride+1)
	for k := range fine {
		fine[k] = math.Pow(gamma, float64(k))
	}
	for k := range coarse {
		coarse[k] = math.Pow(gamma, float64(k*stride))
	}
	return func(t int) float64 { return coarse[t/stride] * fine[t%stride] }
}

// certain reports whether the action at position i is always taken or never.
func certain(pi []float64, i int) bool {
	others := 0.0
	for k, p := range pi {
		if k != i {
			others += p
		}
	}
	return pi[i] == 0 || (pi[i] == 1 && others == 0)
}

func forcedStates(start mdp.Start) map[int]bool {
	forced := map[int]bool{}
	for _, o := range start {
		if o.Action != mdp.NoAction {
			forced[o.State] = true
		}
	}
	return forced
}

// firstRows returns, for each state, the index of the first of its rows, or none.
func (p *Plan) firstRows(rows []row) []int32 {
	first := make([]int32, p.model.NumStates())
	for s := range first {
		first[s] = none
	}
	for i := len(rows) - 1; i >= 0; i-- {
		first[rows[i].state] = int32(i)
	}
	return first
}
