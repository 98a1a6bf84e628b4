package exact

import "slices"

// endComponents finds the maximal end components of the allowed options: the sets
// of nodes that a policy can go round for ever, visiting each. Every other node is
// a group of its own. It also marks the options that keep within a component.
func (p *process) endComponents(allowed func(c int32) bool) (g grouping, inside []bool) {
	inside = make([]bool, len(p.options))
	edges := p.graph()
	exits := make([]int32, p.nodes()) // by node: its options left that can go elsewhere
	var stranded []int32              // nodes that have just lost the last of those
	goesElsewhere := func(c int32) bool {
		to, _ := p.moves.Row(c)
		return slices.ContainsFunc(to, func(n int32) bool { return n != p.options[c].node })
	}
	cut := func(c int32) {
		inside[c] = false
		for k := p.moves.First[c]; k < p.moves.First[c+1]; k++ {
			edges.To[k] = -1
		}
	}
	remove := func(c int32) {
		cut(c)
		n := p.options[c].node
		exits[n]--
		if exits[n] == 0 {
			stranded = append(stranded, n)
		}
	}
	for c := range int32(len(p.options)) {
		inside[c] = p.options[c].ending == 0 && allowed(c)
		if !inside[c] {
			cut(c)
		} else if goesElsewhere(c) {
			exits[p.options[c].node]++
		}
	}
	for removed := true; removed; {
		g.of, g.count = edges.Components()
		removed = false
		for c := range int32(len(p.options)) {
			if inside[c] && !g.holds(p, c) {
				remove(c)
				removed = true
			}
		}
		// Nothing that enters a stranded node comes back. Following that up now
		// saves a search for each state of a long chain.
		for i := 0; i < len(stranded); i++ {
			options, _ := p.arrivals(stranded[i])
			for _, c := range options {
				if inside[c] && p.options[c].node != stranded[i] {
					remove(c)
				}
			}
		}
		stranded = stranded[:0]
	}
	return g, inside
}
