package script

import (
	"fmt"
	"strconv"

	"go.starlark.net/starlark"

	"github.com/rollout/rollout/mdp"
)

// labels turns a model's states or actions into Starlark values and back.
type labels struct {
	names  *mdp.Names
	values []starlark.Value // nil if each is named by its index
}

func newLabels(names *mdp.Names) labels {
	l, n := labels{names: names}, names.Len()
	if n == 0 || (names.Numbered() && names.Name(0) == "0" && names.Name(n-1) == strconv.Itoa(n-1)) {
		return l
	}
	l.values = make([]starlark.Value, n)
	for i := range l.values {
		if names.Numbered() {
			number, _ := strconv.Atoi(names.Name(i))
			l.values[i] = starlark.MakeInt(number)
		} else {
			l.values[i] = starlark.String(names.Name(i))
		}
	}
	return l
}

func (l labels) value(i int) starlark.Value {
	if l.values == nil {
		return starlark.MakeInt(i)
	}
	return l.values[i]
}

// index returns the index that v names. Both 3 and "3" name the label 3.
func (l labels) index(v starlark.Value) (int, error) {
	switch v := v.(type) {
	case starlark.String:
		return l.names.Find(string(v))
	case starlark.Int:
		if i, ok := v.Int64(); ok && l.values == nil && i >= 0 && i < int64(l.names.Len()) {
			return int(i), nil
		}
		return l.names.Find(v.String())
	}
	return 0, fmt.Errorf("%s is not a name or a whole number", describe(v))
}

// match returns the index whose value equals v, as == has it, or -1.
func (l labels) match(v starlark.Value) int {
	name := v
	if x, ok := v.(starlark.Float); ok {
		name = starlark.MakeInt64(int64(x))
	}
	text, ok := starlark.AsString(name)
	if number, isInt := name.(starlark.Int); isInt {
		text, ok = number.String(), true
	}
	if i, found := l.names.Index(text); ok && found {
		if same, _ := starlark.Equal(l.value(i), v); same { // scalars always compare
			return i
		}
	}
	return -1
}
