package experiment

import "github.com/rollout/rollout/check"

// Sizes of plans, by the estimate of planBytes.
const (
	smallPlan     = 8 << 20   // is quick to make again, and there may be thousands
	keptPlanBytes = 512 << 20 // of all that wait behind the first
)

// keptPlans saves large settings from being planned a second time when their turn comes.
type keptPlans struct {
	plans map[int]*planned // by setting
	bytes int
}

// offer keeps the plan of setting i if it is the first, or is large and there is room.
func (k *keptPlans) offer(i int, p *planned) {
	if i > 0 && (p.bytes < smallPlan || k.bytes+p.bytes > keptPlanBytes) {
		return
	}
	if k.plans == nil {
		k.plans = map[int]*planned{}
	}
	k.plans[i], k.bytes = p, k.bytes+p.bytes
}

// planBytes estimates what a plan holds on to: its model, which the loader may drop, a
// sampler's table for each estimator, and its rows. Even a small model's table may take
// megabytes, since it then holds two steps at once.
func planBytes(r check.Result) int {
	outcomes := float64(r.Model.NumOutcomes()) * max(1, float64(r.Nodes)/float64(r.Model.NumStates()))
	return modelBytes(r.Model) + (4<<20+int(80*outcomes))*len(r.Options.Estimators) + 1024*len(r.Rows)
}
