package mdp_test

import (
	"fmt"
	"log"

	"github.com/rollout/rollout/mdp"
)

func ExampleBuilder() {
	b := mdp.NewBuilder("coin")
	b.Transition("playing", "flip", "playing", 0.5, 1)
	b.Transition("playing", "flip", "out", 0.5, 0)
	b.Terminal("out")
	b.StartAt("playing")
	m, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range m.Outcomes(0, 0) {
		fmt.Println(o.P, o.Reward, m.States().Name(int(o.Next)), o.Ends())
	}
	// Output:
	// 0.5 1 playing false
	// 0.5 0 out true
}

func ExampleHistory_Return() {
	var h mdp.History
	h.Reset(0)
	h.Push(0, 1, 0)
	h.Push(0, 4, 1)
	fmt.Println(h.T(), h.State(), h.Return(0.5))
	// Output: 2 1 3
}
