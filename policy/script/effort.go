package script

import "github.com/rollout/rollout/mdp"

// What work that the interpreter does not count is worth, in its steps.
const (
	callSteps    = 12  // entering a function
	mixtureSteps = 40  // building and reading a dict
	scansPerStep = 16  // items that count, sum or "in" passes over
	simpleCall   = 24  // a whole call of a one-line rule
	fastGain     = 2.5 // about how much quicker the fast path is
)

// Effort implements policy.Metered.
func (f historyForm) Effort(h *mdp.History) float64 {
	w := f.meter()
	w.history.History = h
	_, _ = w.choose(f.policy, h.State(), &w.history) // sampling reports any error
	return w.effort()
}

// Effort implements policy.Metered: it is that of the last update and of acting.
func (f memoryForm) Effort(h *mdp.History) (effort float64) {
	w := f.meter()
	memory, err := w.remember(f.start, f.states.value(h.States[0]))
	for t := 0; t < h.T() && err == nil; t++ {
		memory, err = w.update(f.update, memory, h.Actions[t], h.Rewards[t], h.States[t+1])
	}
	effort = w.effort()
	if err == nil {
		_, _ = w.choose(f.act, h.State(), w.codec.decode(memory), f.states.value(h.State()))
	}
	return effort + w.effort()
}

// meter returns a worker that leaves every call to the interpreter, which counts steps.
func (in *interpreter) meter() *worker {
	w := in.newWorker()
	w.givenUp = patience
	return w
}

// effort returns the work of the latest call.
func (w *worker) effort() float64 {
	effort := float64(w.thread.Steps+callSteps) / simpleCall
	if len(w.entries) > 0 {
		return effort / fastGain
	}
	return effort
}

// charge counts steps against the call that is running.
func (w *worker) charge(steps int) { w.thread.Steps += uint64(steps) }
