package benchmarks

import (
	"testing"

	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
	"github.com/rollout/rollout/policy/script"
	"github.com/rollout/rollout/sim"
)

// The finite-memory row of the comparison is fair only while this holds.
func TestCounterHasTheTableSizeOfItsMemorylessRival(t *testing.T) {
	small, err := catalog.Load("garnet:states=64,actions=4,branching=3")
	if err != nil {
		t.Fatal(err)
	}
	large, err := catalog.Load("garnet:states=256,actions=4,branching=3")
	if err != nil {
		t.Fatal(err)
	}
	counter, err := script.Load("policies/counter.star", small)
	if err != nil {
		t.Fatal(err)
	}
	table, err := policy.Tabulate(t.Context(), small, counter, small.Start())
	if err != nil {
		t.Fatal(err)
	}
	if got, want := tableBytes(t, table), tableBytes(t, policy.Uniform(large)); got != want {
		t.Errorf("the script's table has %d bytes in %d nodes; want %d", got, table.Nodes(), want)
	}
}

func tableBytes(t *testing.T, table *policy.Table) int {
	tuned, err := sim.NewTuned(t.Context(), table, rules, 1)
	if err != nil {
		t.Fatal(err)
	}
	return tuned.Bytes()
}
