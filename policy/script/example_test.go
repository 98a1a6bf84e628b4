package script_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/policy/script"
)

func ExampleCompile() {
	m, err := catalog.Load("frozenlake")
	if err != nil {
		log.Fatal(err)
	}
	p, err := script.Compile("restless.star", []byte(`
def policy(history):
    if history.states.count(history.state) > 1:
        return {1: 0.5, 2: 0.5}
    return 1
`), m)
	if err != nil {
		log.Fatal(err)
	}
	h := &mdp.History{States: []int{0}}
	fmt.Println(p.Act(h))
	h.Push(1, 0, 0)
	fmt.Println(p.Act(h))
	// Output:
	// [{1 1}] <nil>
	// [{1 0.5} {2 0.5}] <nil>
}

// A script with finitely many memories becomes a table.
func ExampleLoad() {
	m, err := catalog.Load("recycling-robot")
	if err != nil {
		log.Fatal(err)
	}
	p, err := script.Load("../../examples/no-repeat.star", m)
	if err != nil {
		log.Fatal(err)
	}
	table, err := policy.Tabulate(context.Background(), m, p, m.Start())
	if err != nil {
		log.Fatal(err)
	}
	for n := range table.Nodes() {
		fmt.Println(m.States().Name(table.State(n)), table.Memory(n), table.Probabilities(n))
	}
	// Output:
	// high None [0.5 0.5]
	// high "search" [0 1]
	// low "search" [0 0.5 0.5]
	// high "wait" [1 0]
	// low "wait" [0.5 0 0.5]
	// high "recharge" [0.5 0.5]
}
