package script

import "github.com/rollout/rollout/mdp"

// What work that the interpreter does not count is worth, in its steps.
const (
	callSteps    = 12  // entering a function
	mixtureSteps = 40  // building and reading a dict
	scansPerStep = 16  // items that count, sum or "in" passes over
	simpleCall   = 24  // a whole call of a one-line rule
	fastGain     = 2.5 // about how much quicker the fast path is
	builtinSteps = 10  // a call of a built-in, which the fast path makes no quicker
)

// Effort implements policy.Metered.
func (f historyForm) Effort(h *mdp.History) float64 {
	w := f.newWorker()
	w.history.History = h
	return w.effort(func() { _, _ = w.choose(f.policy, h.State(), &w.history) }) // sampling reports any error
}

// Effort implements policy.Metered: it is that of the last update and of acting.
func (f memoryForm) Effort(h *mdp.History) float64 {
	w := f.newWorker()
	var memory any
	var err error
	step := func() { memory, err = w.remember(f.start, f.states.value(h.States[0])) }
	for t := range h.T() {
		if step(); err != nil {
			return 1
		}
		before := memory
		step = func() { memory, err = w.update(f.update, before, h.Actions[t], h.Rewards[t], h.States[t+1]) }
	}
	effort := w.effort(step)
	if err != nil {
		return effort
	}
	return effort + w.effort(func() { _, _ = w.choose(f.act, h.State(), w.codec.decode(memory), f.states.value(h.State())) })
}

// effort returns the work of one call into the script. It makes the call twice:
// the interpreter counts steps, and the fast path counts calls of built-ins.
func (w *worker) effort(call func()) float64 {
	w.givenUp = patience
	call()
	effort := float64(w.thread.Steps+callSteps) / simpleCall
	if len(w.entries) == 0 {
		return effort
	}
	w.givenUp, w.builtinCalls = 0, 0
	call()
	return effort/fastGain + float64(w.builtinCalls*builtinSteps)/simpleCall
}

// charge counts steps against the call that is running.
func (w *worker) charge(steps int) { w.thread.Steps += uint64(steps) }
