package cassandra

import (
	"cmp"
	"slices"
)

// every is the index that * stands for.
const every = -1

// key is the indices of an entry or, with wildcards, of a set of entries.
// Indices past a table's last axis are wildcards.
type key [4]int32

// pattern has bit i set where index i of a key is a wildcard.
type pattern uint8

func (k key) pattern() (p pattern) {
	for i, index := range k {
		if index == every {
			p |= 1 << i
		}
	}
	return p
}

func (k key) widen(p pattern) key {
	for i := range k {
		if p&(1<<i) != 0 {
			k[i] = every
		}
	}
	return k
}

// form says how a rule gives its values. The first four are the number of
// trailing axes that its numbers run over.
type form uint8

const (
	constant form = iota
	row
	matrix
	_ // an MDP's matrix of rewards, whose last axis has no observations
	identity
)

// rule is the right-hand side of a statement. The zero rule gives 0 everywhere.
type rule struct {
	order   int // later rules have higher orders, from 1
	line    int32
	form    form
	value   float64
	numbers *numbers
}

func uniform(n int) *rule { return &rule{value: 1 / float64(n)} }

// numbers holds the non-zero values of a row or matrix, by ascending position.
type numbers struct {
	positions []int64
	values    []float64
}

func (n *numbers) add(position int64, x float64) {
	if x != 0 {
		n.positions, n.values = append(n.positions, position), append(n.values, x)
	}
}

// between returns the positions in [from, to).
func (n *numbers) between(from, to int64) []int64 {
	i, _ := slices.BinarySearch(n.positions, from)
	j, _ := slices.BinarySearch(n.positions, to)
	return n.positions[i:j]
}

// cell records a statement that names one column, the last index.
type cell struct {
	order        int
	column, line int32
}

// table is T, O or R. An entry's value comes from the latest rule that covers
// it, and finding that takes one look-up for each pattern the file has used.
type table struct {
	axes     []*dimension
	rewards  bool // as opposed to probabilities
	rules    map[key]rule
	patterns []pattern
	cells    map[key][]cell // by the other indices, in order
	count    int
}

func newTable(axes ...*dimension) *table {
	return &table{axes: axes, rules: map[key]rule{}, cells: map[key][]cell{}}
}

func (t *table) last() int    { return len(t.axes) - 1 }
func (t *table) columns() int { return t.axes[t.last()].size }

func (t *table) set(at key, r rule, line int) {
	t.count++
	r.order, r.line = t.count, int32(line)
	t.rules[at] = r
	if p := at.pattern(); !slices.Contains(t.patterns, p) {
		t.patterns = append(t.patterns, p)
	}
	// A probability of 0 cannot add an outcome to a row, so it is not listed.
	if column := at[t.last()]; column != every && (t.rewards || r.value != 0) {
		at[t.last()] = every
		t.cells[at] = append(t.cells[at], cell{r.order, column, r.line})
	}
}

// latest returns the last rule that covers all the entries of at.
func (t *table) latest(at key) (found rule) {
	needed := at.pattern()
	for _, p := range t.patterns {
		if p&needed == needed {
			if r := t.rules[at.widen(p)]; r.order > found.order {
				found = r
			}
		}
	}
	return found
}

// get returns an entry and the line that set it, or zeros.
func (t *table) get(at key) (value float64, line int) {
	r := t.latest(at)
	switch r.form {
	case constant:
		value = r.value
	case identity:
		if at[t.last()-1] == at[t.last()] {
			value = 1
		}
	default:
		if i, ok := slices.BinarySearch(r.numbers.positions, t.position(r, at)); ok {
			value = r.numbers.values[i]
		}
	}
	return value, int(r.line)
}

// position returns where an entry, or the first of a row, is among a rule's numbers.
func (t *table) position(r rule, at key) (position int64) {
	for i := len(t.axes) - int(r.form); i < len(t.axes); i++ {
		position = position*int64(max(t.axes[i].size, 1)) + int64(max(at[i], 0))
	}
	return position
}

// layers describes a row, whose key has a wildcard for its column: the last rule
// for the whole row, and the cells that were set after it.
type layers struct {
	base  rule
	cells [][]cell
}

// line returns the last line among the layers.
func (l *layers) line() int {
	line := l.base.line
	for _, cells := range l.cells {
		line = max(line, cells[len(cells)-1].line)
	}
	return int(line)
}

// layers fills l, reusing its memory.
func (t *table) layers(at key, l *layers) {
	l.base, l.cells = t.latest(at), l.cells[:0]
	for _, p := range t.patterns {
		if p&(1<<t.last()) != 0 {
			continue
		}
		cells := t.cells[at.widen(p)]
		i, _ := slices.BinarySearchFunc(cells, l.base.order, func(c cell, order int) int { return cmp.Compare(c.order, order) })
		if i < len(cells) {
			l.cells = append(l.cells, cells[i:])
		}
	}
}

// entry is a non-zero probability in a row.
type entry struct {
	column int32
	p      float64
}

// rowReader lists rows of probabilities, in time that follows their non-zero
// entries and not their length.
type rowReader struct {
	*table
	found      layers
	candidates []int32
	entries    []entry
}

// width returns an upper bound on a row's non-zero entries, without listing them.
func (r *rowReader) width(at key) (n int) {
	r.layers(at, &r.found)
	for _, cells := range r.found.cells {
		n += len(cells)
	}
	switch base := r.found.base; {
	case base.form == identity:
		n++
	case base.form != constant:
		first := r.position(base, at)
		n += len(base.numbers.between(first, first+int64(r.columns())))
	case base.value != 0:
		n += r.columns()
	}
	return n
}

// read returns a row, valid until the next call, and the last line that shaped it.
func (r *rowReader) read(at key) (entries []entry, line int) {
	r.findCandidates(at)
	r.entries, line = r.entries[:0], int(r.found.base.line)
	for _, column := range r.candidates {
		at[r.last()] = column
		p, from := r.get(at)
		line = max(line, from)
		if p > 0 {
			r.entries = append(r.entries, entry{column, p})
		}
	}
	return r.entries, line
}

// findCandidates lists the columns of a row that may be non-zero.
func (r *rowReader) findCandidates(at key) {
	r.layers(at, &r.found)
	columns := r.candidates[:0]
	switch base := r.found.base; {
	case base.form == identity:
		columns = append(columns, at[r.last()-1])
	case base.form != constant:
		first := r.position(base, at)
		for _, position := range base.numbers.between(first, first+int64(r.columns())) {
			columns = append(columns, int32(position-first))
		}
	case base.value != 0:
		for column := range int32(r.columns()) {
			columns = append(columns, column)
		}
	}
	for _, cells := range r.found.cells {
		for _, c := range cells {
			columns = append(columns, c.column)
		}
	}
	slices.Sort(columns)
	r.candidates = slices.Compact(columns)
}
