package experiment

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rollout/rollout/internal/mdptest"
)

func TestPlansAreKeptIfLargeAndWithinTheLimit(t *testing.T) {
	var k keptPlans
	for i, bytes := range slices.Backward([]int{2 * keptPlanBytes, smallPlan, keptPlanBytes, smallPlan - 1, keptPlanBytes / 2}) {
		k.offer(i, &planned{bytes: bytes})
	}
	if got := slices.Sorted(maps.Keys(k.plans)); !slices.Equal(got, []int{0, 1, 4}) {
		t.Errorf("settings %v are kept", got)
	}
}

func TestALargeSettingIsPlannedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "e.yaml")
	if err := os.WriteFile(path, []byte("model: garnet:states=3000,actions=4,branching=5\ngamma: [0.2, 0.3]\nof: j\nn: 10"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := mdptest.Must(mdptest.Must(Read(path)).Prepare(t.Context(), Options{}))
	planning := s.seconds.Prepare // every planning adds to it
	first := mdptest.Must(s.Run(t.Context(), Job{Part: Whole}))
	if s.seconds.Prepare != planning || len(s.kept.plans) > 0 {
		t.Errorf("planning went from %v to %v seconds, and %d plans are still held", planning, s.seconds.Prepare, len(s.kept.plans))
	}
	if again := mdptest.Must(s.Run(t.Context(), Job{Part: Whole})); fingerprint(again.contents) != fingerprint(first.contents) {
		t.Error("the kept plans and new ones give different work")
	}
}
