package sim

import (
	"context"

	"github.com/rollout/rollout/policy"
)

// NewUndoubled returns the tuned sampler as it is for a large model, with one step a draw.
func NewUndoubled(t *policy.Table, rules Rules) (*Tuned, error) {
	return newTuned(context.Background(), t, rules, 2, false)
}
