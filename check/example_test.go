package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
)

func Example() {
	m, err := catalog.Load("gridworld")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Run(context.Background(), m, policy.Uniform(m), check.Options{States: []int{1}, Of: []check.Quantity{check.V}})
	if err != nil {
		log.Fatal(err)
	}
	row := result.Rows[0]
	fmt.Printf("v(%s): sampled %.1f, exact %.4f: %s\n", row.State, row.Sampled.Mean, row.Exact.Value, result.Verdict.Outcome)
	// Output: v(r0c1): sampled 8.8, exact 8.7893: agree
}

// A model built in code, and a policy that reads the whole history.
func Example_history() {
	b := mdp.NewBuilder("dice")
	b.Transition("playing", "roll", "playing", 5.0/6, 1)
	b.Transition("playing", "roll", "out", 1.0/6, -3)
	b.Transition("playing", "stop", "out", 1, 0)
	b.Terminal("out")
	b.StartAt("playing")
	b.SetDiscount(0.9)
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	roll, _ := m.Actions().Index("roll")
	stop, _ := m.Actions().Index("stop")
	quitAtThree := policy.Func(func(h *mdp.History) (policy.Distribution, error) {
		if h.Return(1) >= 3 {
			return policy.Take(stop), nil
		}
		return policy.Take(roll), nil
	})
	result, err := check.Run(context.Background(), m, quitAtThree, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("J = %.4f: %s\n", result.Rows[0].Exact.Value, result.Verdict.Outcome)
	// Output: J = 0.7708: agree
}
