package mdp

import (
	"slices"
	"strconv"
	"strings"
)

// History is H_t = (S_0, A_0, R_1, ..., S_t): t+1 states, t actions and t rewards.
type History struct {
	States  []int
	Actions []int
	Rewards []float64
	Ended   bool // the episode is over at S_t
}

// T returns the number of steps taken.
func (h *History) T() int { return len(h.Actions) }

// State returns the current state, S_t.
func (h *History) State() int { return h.States[len(h.States)-1] }

// Reset makes h the history (s), keeping its storage.
func (h *History) Reset(s int) {
	h.States = append(h.States[:0], s)
	h.Actions = h.Actions[:0]
	h.Rewards = h.Rewards[:0]
	h.Ended = false
}

// Push adds a step: action a paid reward r and led to state s.
func (h *History) Push(a int, r float64, s int) {
	h.States = append(h.States, s)
	h.Actions = append(h.Actions, a)
	h.Rewards = append(h.Rewards, r)
}

// Pop takes the last step back.
func (h *History) Pop() {
	t := h.T()
	h.States, h.Actions, h.Rewards, h.Ended = h.States[:t], h.Actions[:t-1], h.Rewards[:t-1], false
}

// Clone returns a copy that shares no storage with h.
func (h *History) Clone() History {
	return History{slices.Clone(h.States), slices.Clone(h.Actions), slices.Clone(h.Rewards), h.Ended}
}

// Return returns the discounted sum of the rewards so far.
func (h *History) Return(gamma float64) float64 {
	g, weight := 0.0, 1.0
	for _, r := range h.Rewards {
		g += float64(weight * r) // the conversion forbids a fused multiply-add
		weight *= gamma
	}
	return g
}

// FormatHistory writes h as "s0 -a0/r1-> s1 ...". If it has more than limit
// steps, only the last limit of them follow the first state.
func (m *Model) FormatHistory(h *History, limit int) string {
	var b strings.Builder
	b.WriteString(m.states.Name(h.States[0]))
	from := max(0, h.T()-limit)
	if from > 0 {
		b.WriteString(" ... (" + strconv.Itoa(from) + " steps) ... " + m.states.Name(h.States[from]))
	}
	for t := from; t < h.T(); t++ {
		b.WriteString(" -" + m.actions.Name(h.Actions[t]) + "/" + strconv.FormatFloat(h.Rewards[t], 'g', 6, 64))
		b.WriteString("-> " + m.states.Name(h.States[t+1]))
	}
	return b.String()
}
