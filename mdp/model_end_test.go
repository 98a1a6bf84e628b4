package mdp_test

import (
	"testing"

	"github.com/rollout/rollout/mdp"
)

func TestMayEnd(t *testing.T) {
	for name, c := range map[string]struct {
		add  func(*mdp.Builder)
		want bool
	}{
		"a loop":                        {func(*mdp.Builder) {}, false},
		"an unreachable terminal state": {func(b *mdp.Builder) { b.Terminal("out") }, true},
		"an ending outcome":             {func(b *mdp.Builder) { b.Ending("s", "stop", "s", 1, 0) }, true},
	} {
		b := mdp.NewBuilder(name)
		b.Transition("s", "stay", "s", 1, 1)
		c.add(b)
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		if got := m.MayEnd(); got != c.want {
			t.Errorf("with %s, MayEnd is %v", name, got)
		}
	}
}
