package sim

import (
	"context"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/sim/internal/kernel"
)

// stepsPerCheck is how often an episode looks at its context. It is small
// because one step of a script or a user's simulator may be slow.
const stepsPerCheck = 16

// episode is the tally of one episode so far.
type episode struct {
	score  float64
	weight float64 // of the next reward
	steps  int
	ended  bool
}

// earn counts a step that paid r.
func (e *episode) earn(r float64, rules *Rules) {
	e.score += float64(e.weight * r) // the conversion forbids a fused multiply-add
	e.weight = kernel.Decay(e.weight, rules.decay())
	e.steps++
}

// scoreEach is [Source.Returns] for a sampler that plays one episode at a time.
func scoreEach(first int64, returns []float64, play func(index int64) (episode, error)) (Work, error) {
	var work Work
	for i := range returns {
		e, err := play(first + int64(i))
		if err != nil {
			return Work{}, err
		}
		returns[i] = e.score
		work.Steps += int64(e.steps)
		if !e.ended {
			work.Unfinished++
		}
	}
	return work, nil
}

// failed is the source of a sampler that was set up wrongly.
type failed struct{ err error }

func (f failed) Returns(context.Context, int64, []float64) (Work, error) { return Work{}, f.err }

func (f failed) Record(context.Context, int64, *mdp.History) error { return f.err }
