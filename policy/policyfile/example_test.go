package policyfile_test

import (
	"fmt"
	"log"

	"github.com/rollout/rollout/mdp/mdpfile"
	"github.com/rollout/rollout/policy/policyfile"
)

func ExampleRead() {
	m, err := mdpfile.Read("../../examples/robot.yaml", mdpfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	table, err := policyfile.Read("../../examples/robot-policy.yaml", m)
	if err != nil {
		log.Fatal(err)
	}
	low, _ := m.States().Index("low")
	for i, p := range table.Probabilities(low) {
		fmt.Println(m.Actions().Name(m.Available(low)[i]), p)
	}
	// Output:
	// search 0.25
	// wait 0
	// recharge 0.75
}
