package suggest_test

import (
	"strings"
	"testing"

	"github.com/rollout/rollout/internal/suggest"
)

func TestClosest(t *testing.T) {
	candidates := []string{"searches", "search", "wait", "recharge", "été", "up"}
	for typed, want := range map[string]string{
		"serach": "search", "serch": "search", "searchh": "search", "SEARCH": "search", "wiat": "wait", "weit": "wait",
		"éte": "été", "pu": "up", "charge": "recharge",
		"wait": "", "": "", "x": "", "sleep": "", strings.Repeat("a", 1000): "",
	} {
		if got, ok := suggest.Closest(typed, candidates); got != want || ok != (want != "") {
			t.Errorf("Closest(%.20q) = %q, %v; want %q", typed, got, ok, want)
		}
	}
	if got, _ := suggest.Closest("r0cx", []string{"r0c0", "r0c1"}); got != "r0c0" {
		t.Errorf("a tie gave %q, not the first", got)
	}
}

func TestHint(t *testing.T) {
	for candidates, want := range map[string]string{
		"low high":          `; did you mean "high"?`,
		"a b":               "; choose from a, b",
		"a b c d e f g h i": "",
		"":                  "",
	} {
		if got := suggest.Hint("hihg", strings.Fields(candidates)); got != want {
			t.Errorf("among %q: got %q, want %q", candidates, got, want)
		}
	}
}

func TestList(t *testing.T) {
	names := []string{"a", "b", "c"}
	for shown, want := range map[int]string{1: "a and 2 more", 2: "a, b and 1 more", 3: "a, b, c", 4: "a, b, c"} {
		if got := suggest.List(names, shown); got != want {
			t.Errorf("List(%v, %d) = %q; want %q", names, shown, got, want)
		}
	}
}
