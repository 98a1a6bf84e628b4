package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rollout/rollout/internal/scalar"
	"github.com/rollout/rollout/mdp"
)

// Is reports whether a lower-case extension is that of a sheet.
func Is(ext string) bool { return ext == ".csv" || ext == ".tsv" }

// NewWriter returns a writer with the separator that an extension calls for.
func NewWriter(w io.Writer, ext string) *csv.Writer {
	rows := csv.NewWriter(w)
	if ext == ".tsv" {
		rows.Comma = '\t'
	}
	return rows
}

// Spell returns each name as a cell. One that a spreadsheet would run as a
// formula, or turn into a number, gets an apostrophe that [Name] takes off.
func Spell(names *mdp.Names) ([]string, error) {
	cells := make([]string, names.Len())
	for i := range cells {
		name := names.Name(i)
		if name != strings.TrimSpace(name) || strings.Contains(name, "\r") || !utf8.ValidString(name) {
			return nil, fmt.Errorf("a cell cannot keep the name %q as it is; use YAML or JSON", name)
		}
		cells[i] = name
		if fragile(name) {
			cells[i] = "'" + name
		}
	}
	return cells, nil
}

// Name returns the name in a cell, and whether [Spell] had marked it as text.
func Name(cell string) (name string, marked bool) {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && fragile(rest) {
		return rest, true
	}
	return cell, false
}

// fragile looks past apostrophes, so that a name which has its own survives too.
func fragile(name string) bool {
	name = strings.TrimLeft(name, "'")
	if _, whole := scalar.Integer(name); whole || name == "" {
		return false
	}
	numeric := strings.Contains("0123456789.", name[:1]) && strings.Trim(name, "0123456789.,/:%+-eE") == ""
	return numeric || scalar.Usual(name) != name || strings.Contains("=+-@#", name[:1])
}

// Role is what a column holds.
type Role int

// The roles. Remark is that of a column that cannot change a table's meaning.
const (
	Unknown Role = iota
	State
	Action
	Next
	Probability
	Reward
	Cost
	End
	Remark
)

// Headings lists the usual heading of each role from State to End.
var Headings = []string{"state", "action", "next_state", "probability", "reward", "cost", "end"}

func (r Role) String() string { return Headings[r-State] }

var roles = func() map[string]Role {
	roles := map[string]Role{}
	for role, headings := range map[Role]string{
		State:  "state s st from fromstate statefrom idstatefrom idstate stateid source src currentstate startstate",
		Action: "action a at act idaction actionid bestaction optimalaction",
		Next: "nextstate next s' s2 sp st1 sprime snext nexts state' statenext newstate endstate " +
			"ns to tostate stateto idstateto successor target dest destination dst",
		Probability: "probability p pr prob probs proba probabilities transitionprobability transitionprob",
		Reward:      "reward r rew rewards",
		Cost:        "cost costs",
		End:         "end ends done terminated terminal isterminal isdone",
		Remark:      "index idx id row rowid no level0 comment comments note notes remark remarks description",
	} {
		for _, heading := range strings.Fields(headings) {
			roles[heading] = role
		}
	}
	return roles
}()

// RoleOf returns the role of a heading, whatever its letter case, spacing and punctuation.
func RoleOf(heading string) Role {
	if heading == "#" || strings.HasPrefix(heading, "Unnamed: ") { // pandas's name for a saved index
		return Remark
	}
	return roles[strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’' || r == '′':
			return '\''
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%':
			return unicode.ToLower(r)
		}
		return -1
	}, heading)]
}
