package policy_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
)

// alternate takes actions 0 and 1 in turn. Its memory is the next one to take.
type alternate struct{}

func (alternate) Start(int) (any, error)                             { return 0, nil }
func (alternate) Update(_ any, a int, _ float64, _ int) (any, error) { return 1 - a, nil }
func (alternate) Choose(memory any, _ int) (policy.Distribution, error) {
	return policy.Take(memory.(int)), nil
}

func ExampleTabulate() {
	m, err := catalog.Load("recycling-robot")
	if err != nil {
		log.Fatal(err)
	}
	table, err := policy.Tabulate(context.Background(), m, policy.WithMemory{Memory: alternate{}}, m.Start())
	if err != nil {
		log.Fatal(err)
	}
	for n := range table.Nodes() {
		fmt.Println(m.States().Name(table.State(n)), table.Memory(n), table.Probabilities(n))
	}
	// Output:
	// high 0 [1 0]
	// high 1 [0 1]
	// low 1 [0 1 0]
	// low 0 [1 0 0]
}

func ExampleUniform() {
	m, err := catalog.Load("gambler")
	if err != nil {
		log.Fatal(err)
	}
	// With a capital of 4, only the stakes 1 to 4 are available.
	fmt.Println(policy.Uniform(m).Probabilities(4))
	// Output: [0.25 0.25 0.25 0.25]
}
