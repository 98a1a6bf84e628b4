package mdpfile_test

import (
	"fmt"
	"log"

	"github.com/rollout/rollout/mdp/mdpfile"
)

func ExampleRead() {
	m, err := mdpfile.Read("../../examples/robot.csv", mdpfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Name(), "has", m.NumStates(), "states and", m.NumOutcomes(), "outcomes.")
	fmt.Println(m.Notes()[0])
	// Output:
	// robot has 3 states and 7 outcomes.
	// 1 state has no rows and is terminal: broken.
}
