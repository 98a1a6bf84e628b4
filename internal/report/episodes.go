package report

import (
	"fmt"

	"github.com/rollout/rollout/mdp"
)

// flatHistory writes a history as the list s0, a0, r1, s1, ..., with names as strings.
func flatHistory(m *mdp.Model, h *mdp.History) []any {
	flat := []any{m.States().Name(h.States[0])}
	for t, a := range h.Actions {
		flat = append(flat, m.Actions().Name(a), h.Rewards[t], m.States().Name(h.States[t+1]))
	}
	return flat
}

// Episodes reports trajectories, numbered from first. Its main table has a row
// for each step; people see that for one episode, and a line each for several.
func Episodes(s Subject, seed uint64, horizon int, first int64, episodes []*mdp.History) Document {
	d := s.Document()
	d.Header = append(d.Header, fmt.Sprintf("%s from number %d, horizon %s, seed %d", Plural(len(episodes), "episode"), first, Count(horizon), seed))
	d.Fields = d.Fields.With("seed", seed).With("horizon", horizon)
	steps, whole := stepTable(s, first, episodes), episodeTable(s, first, episodes)
	if len(episodes) == 1 {
		h := episodes[0]
		whole.Cells, steps.Whole = nil, h.T() <= 1000
		d.Footer = []string{fmt.Sprintf("The episode %s after %s, with a return of %.6g.", fate(h), Plural(h.T(), "step"), h.Return(s.Gamma))}
	} else {
		steps.Cells = nil
		d.Footer = []string{"See every step of one with --episode and its number."}
	}
	d.Tables = []Table{steps, whole}
	return d
}

func fate(h *mdp.History) string {
	if h.Ended {
		return "ended"
	}
	return "was cut"
}

func episodeTable(s Subject, first int64, episodes []*mdp.History) Table {
	return Table{
		Key: "episodes", Len: len(episodes),
		Columns: []Column{Number("episode"), Number("return"), Number("steps"), Text("it"), Text("state -action/reward-> state")},
		Record: func(i int) Object {
			h := episodes[i]
			return Object{{"episode", first + int64(i)}, {"return", h.Return(s.Gamma)}, {"steps", h.T()}, {"ended", h.Ended}, {"history", flatHistory(s.Model, h)}}
		},
		Cells: func(i int) []string {
			h, shown := episodes[i], min(episodes[i].T(), 20)
			path := s.Model.FormatHistory(&mdp.History{States: h.States[:shown+1], Actions: h.Actions[:shown], Rewards: h.Rewards[:shown]}, shown)
			if runes := []rune(path); len(runes) > 62 || shown < h.T() {
				path = string(runes[:min(len(runes), 61)]) + "…"
			}
			return []string{fmt.Sprint(first + int64(i)), fmt.Sprintf("%.5g", h.Return(s.Gamma)), Count(h.T()), fate(h), path}
		},
	}
}

func stepTable(s Subject, first int64, episodes []*mdp.History) Table {
	type step struct {
		episode, t int32
		sum        float64
	}
	total := 0
	for _, h := range episodes {
		total += h.T()
	}
	steps := make([]step, 0, total)
	for e, h := range episodes {
		sum, weight := 0.0, 1.0
		for t, r := range h.Rewards {
			sum, weight = sum+float64(weight*r), weight*s.Gamma
			steps = append(steps, step{int32(e), int32(t), sum})
		}
	}
	states, actions := s.Model.States(), s.Model.Actions()
	return Table{
		Key: "rows", Len: len(steps),
		Columns: []Column{Number("t"), Text("state"), Text("action"), Number("reward"), Text("next state"), Number("return so far")},
		Record: func(i int) Object {
			h, t := episodes[steps[i].episode], int(steps[i].t)
			return Object{
				{"episode", first + int64(steps[i].episode)}, {"t", t}, {"state", states.Name(h.States[t])}, {"action", actions.Name(h.Actions[t])},
				{"reward", h.Rewards[t]}, {"next_state", states.Name(h.States[t+1])}, {"end", h.Ended && t == h.T()-1}, {"return", steps[i].sum},
			}
		},
		Cells: func(i int) []string {
			h, t := episodes[steps[i].episode], int(steps[i].t)
			return []string{
				fmt.Sprint(t), states.Name(h.States[t]), actions.Name(h.Actions[t]),
				fmt.Sprintf("%.6g", h.Rewards[t]), states.Name(h.States[t+1]), fmt.Sprintf("%.6g", steps[i].sum),
			}
		},
	}
}
