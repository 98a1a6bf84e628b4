package weights

import (
	"io"
	"slices"
	"strings"

	"github.com/rollout/rollout/internal/scalar"
	"github.com/rollout/rollout/internal/sheet"
	"github.com/rollout/rollout/internal/suggest"
	"github.com/rollout/rollout/internal/textfile"
	"github.com/rollout/rollout/mdp"
)

// columns says where a table keeps what; -1 stands for no such column.
type columns struct {
	state               int   // without it, the rows are the states in order
	action, probability int   // a table has one or both of these,
	byAction            []int // or else an action, or -1, for each column
	width               int
}

type row struct {
	cells []string
	line  int
}

// table is a whole sheet: its shape is needed to tell what it means.
type table struct {
	*sheet.Reader
	rows []row
}

func (r *reader) sheet(text io.Reader) error {
	source, err := sheet.Open(text, r.isHeader)
	if err != nil {
		return err
	}
	t, headerLine := &table{Reader: source}, source.Line
	for {
		cells, err := source.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		if len(t.rows) == mdp.MaxOutcomes {
			return textfile.Errorf(source.Line, "there are more rows than the limit of %d", mdp.MaxOutcomes)
		}
		t.rows = append(t.rows, row{slices.Clone(cells), source.Line})
	}
	if len(t.rows) == 0 {
		return errNoRows
	}
	var c columns
	if t.Header != nil {
		c, err = r.headed(t.Header)
	} else {
		headerLine = t.rows[0].line
		c, err = r.bare(t)
	}
	if err != nil {
		return textfile.At(headerLine, err)
	}
	return r.rows(t, c)
}

// role is the role of a heading. Short ones, such as a and s, yield to the model's names.
func (r *reader) role(heading string) sheet.Role {
	_, isState := r.model.States().Index(heading)
	_, isAction := r.model.Actions().Index(heading)
	switch lower := strings.ToLower(heading); {
	case (isState || isAction) && heading != "state" && heading != "action" && heading != "probability":
		return sheet.Unknown
	case r.kind == Policy && (lower == "policy" || lower == "pi"):
		return sheet.Action
	case r.kind == Start && (lower == "start" || lower == "mu"):
		return sheet.Probability
	}
	return sheet.RoleOf(heading)
}

func (r *reader) isHeader(cells []string) bool {
	if len(cells) == 1 { // a title is not a header for having the word "policy" as its only cell
		role := sheet.RoleOf(cells[0])
		return role == r.role(cells[0]) && (role == sheet.Action || role == sheet.Probability)
	}
	return cells[0] == "" || slices.ContainsFunc(cells, func(cell string) bool {
		role := r.role(cell)
		return role == sheet.State || role == sheet.Action || role == sheet.Probability
	})
}

// headed finds the columns from their headings.
func (r *reader) headed(header []string) (columns, error) {
	c := columns{state: -1, action: -1, probability: -1, width: len(header)}
	if len(header) == 2 && header[0] == "" && header[1] == "0" { // a pandas Series
		return r.singles(0, 1), nil
	}
	byAction := slices.Repeat([]int{-1}, len(header))
	places := map[sheet.Role]*int{sheet.State: &c.state, sheet.Action: &c.action, sheet.Probability: &c.probability}
	for i, heading := range header {
		name, _ := sheet.Name(heading)
		role := r.role(heading)
		a, isAction := r.action(name)
		switch place := places[role]; {
		case place != nil && *place < 0:
			*place = i
		case isAction && !slices.Contains(byAction[:i], a):
			byAction[i], c.byAction = a, byAction
		case place != nil || isAction:
			return c, textfile.Errorf(0, "the column %q repeats an earlier one; keep one", heading)
		case heading != "" && role != sheet.Remark:
			return c, textfile.Errorf(0, "the column %q is not state, action, probability or the name of an action%s", heading, r.hint(heading))
		}
	}
	if c.state < 0 && header[0] == "" {
		c.state = 0 // a pandas index
	}
	switch long := c.action >= 0 || c.probability >= 0; {
	case c.byAction != nil && long:
		return c, textfile.Errorf(0, "the header has both the names of actions and an action or probability column; keep one kind")
	case c.byAction == nil && r.kind == Policy && c.action < 0:
		return c, textfile.Errorf(0, "a policy needs an action column, or a column for each action")
	case c.byAction == nil && r.kind == Start && c.probability < 0:
		return c, textfile.Errorf(0, "a start needs a probability column, or a column for each action")
	}
	return c, nil
}

func (r *reader) hint(heading string) string {
	known := []string{"state", "action", "probability"}
	for a := range r.model.NumActions() {
		known = append(known, r.model.Actions().Name(a))
	}
	return suggest.Hint(heading, known)
}

// singles is the layout of a table with one value for each state.
func (r *reader) singles(state, value int) columns {
	if r.kind == Start {
		return columns{state: state, action: -1, probability: value, width: value + 1}
	}
	return columns{state: state, action: value, probability: -1, width: value + 1}
}

// bare finds the columns from the shape of a table that has no heading such as "state".
func (r *reader) bare(t *table) (columns, error) {
	r.splitAtSpaces(t)
	states, actions, first := r.model.NumStates(), r.model.NumActions(), t.rows[0]
	if len(t.rows) == 1 && len(first.cells) == states && states > 1 && !r.arePairs(t) {
		t.rows = nil
		for i := range first.cells {
			t.rows = append(t.rows, row{first.cells[i : i+1], first.line})
		}
	}
	width := len(t.rows[0].cells)
	isMatrix := width == actions && len(t.rows) == states && !slices.ContainsFunc(first.cells, isWord)
	switch pairs := r.arePairs(t); {
	case width == 1:
		return r.singles(-1, 0), nil
	case pairs && isMatrix && states <= 2:
		return columns{}, textfile.Errorf(0, "the rows could be states with their values, or a matrix; add a header that says which")
	case pairs:
		return r.singles(0, 1), nil
	case isMatrix:
		c := columns{state: -1, action: -1, probability: -1, width: width}
		for a := range actions {
			c.byAction = append(c.byAction, a)
		}
		return c, nil
	case len(t.rows) == states+1 && !slices.ContainsFunc(first.cells, func(cell string) bool { _, ok := r.action(cell); return !ok }):
		t.rows = t.rows[1:]
		return r.headed(first.cells)
	}
	return columns{}, textfile.Errorf(0, "the table is %d by %d, but the model has %d states and %d actions; add a header such as state,action,probability",
		len(t.rows), width, states, actions)
}

func isWord(cell string) bool {
	_, err := scalar.Number(strings.Replace(cell, ",", ".", 1))
	return err != nil && cell != ""
}

// splitAtSpaces divides rows as NumPy's savetxt and print write them.
func (r *reader) splitAtSpaces(t *table) {
	for i, row := range t.rows {
		if _, isName := r.action(row.cells[0]); len(row.cells) == 1 && !isName && !strings.ContainsAny(row.cells[0], "%/") {
			t.rows[i].cells = strings.Fields(row.cells[0])
		}
	}
}

// arePairs reports whether each row is a different state and one value.
func (r *reader) arePairs(t *table) bool {
	seen := map[int]bool{}
	for _, row := range t.rows {
		name, _ := sheet.Name(row.cells[0])
		s, known := scalar.Index(r.model.States(), name)
		if !known && name == "*" {
			s, known = Others, true
		}
		if len(row.cells) != 2 || !known || seen[s] {
			return false
		}
		seen[s] = true
	}
	// One row of two numbers, for two states, is the list of their values.
	return len(t.rows) > 1 || r.model.NumStates() != 2 || isWord(t.rows[0].cells[0])
}

func (r *reader) rows(t *table, c columns) error {
	if c.state < 0 {
		if err := r.checkLength(len(t.rows), t.rows[len(t.rows)-1].line); err != nil {
			return err
		}
	}
	type key struct {
		state  int
		action string
	}
	lines := map[key]int{}
	for s, row := range t.rows {
		if len(row.cells) > c.width {
			return textfile.Errorf(row.line, "the row has %d cells, but the table has %d columns", len(row.cells), c.width)
		}
		if c.state >= 0 {
			var err error
			if s, err = r.state(name(row, c.state), row.line); err != nil {
				return err
			}
		}
		k := key{state: s}
		if c.probability >= 0 {
			k.action = name(row, c.action)
		}
		if first := lines[k]; first > 0 {
			return textfile.Errorf(row.line, "state %q is defined twice, on lines %d and %d; keep one", r.stateName(s), first, row.line)
		}
		lines[k] = row.line
		if err := r.row(t, c, s, row); err != nil {
			return textfile.At(row.line, err)
		}
	}
	return nil
}

func name(row row, column int) string {
	name, _ := sheet.Name(sheet.Cell(row.cells, column))
	return name
}

func (r *reader) row(t *table, c columns, s int, row row) error {
	add := func(a, column int) error {
		p, err := t.Probability(sheet.Cell(row.cells, column))
		if err != nil {
			return textfile.Within(err, "state %q", r.stateName(s))
		}
		return r.add(s, a, p, row.line)
	}
	switch action := name(row, c.action); {
	case c.byAction != nil:
		for column, a := range c.byAction {
			if a >= 0 && sheet.Cell(row.cells, column) != "" {
				if err := add(a, column); err != nil {
					return err
				}
			}
		}
		return nil
	case r.kind == Start && action == "":
		return add(mdp.NoAction, c.probability)
	case c.probability < 0 || (r.kind == Policy && action == ""):
		return r.single(s, action, row.line)
	default:
		a, err := scalar.Find(r.model.Actions(), action)
		if err != nil {
			return err
		}
		return add(a, c.probability)
	}
}
