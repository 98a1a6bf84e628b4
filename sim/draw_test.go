package sim

import (
	"slices"
	"testing"

	"github.com/rollout/rollout/mdp"
)

func TestExtremeNumbersDrawOnlyWhatCanHappen(t *testing.T) {
	for _, p := range [][]float64{
		{0, 0.5, 0, 0.5 - 1e-5, 0},
		{0, 1, 0},
		{0, 0.5, 0.5 + 0x1p-52, 0},
		append(slices.Repeat([]float64{0.1}, 10), 0),
		append(slices.Repeat([]float64{1. / 9}, 9), 0),
	} {
		var outcomes []mdp.Outcome
		var start mdp.Start
		for i := range p {
			outcomes, start = append(outcomes, mdp.Outcome{P: p[i]}), append(start, mdp.Origin{State: i, P: p[i]})
		}
		first := slices.IndexFunc(p, func(x float64) bool { return x > 0 })
		for u, want := range map[float64]int{0: first, 1 - 0x1p-53: len(p) - 2} {
			got := []int{drawIndex(p, u), drawOutcome(outcomes, u), newOrigins(start).draw(u).State}
			if !slices.Equal(got, []int{want, want, want}) {
				t.Errorf("%v at %v: the action, outcome and origin are %v, want %d", p, u, got, want)
			}
		}
	}
}
