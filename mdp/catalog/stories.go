package catalog

import (
	"cmp"

	"github.com/rollout/rollout/mdp"
)

// recyclingRobot is from Sutton and Barto, Example 3.3, which leaves the four
// parameters open.
var recyclingRobot = recipe{
	Entry{Name: "recycling-robot", Summary: "Sutton and Barto's robot, which searches, waits or recharges", Parameters: []Parameter{
		{"alpha", "0.7", "the probability that a search leaves a high battery high"},
		{"beta", "0.6", "the probability that a low battery lasts a search"},
		{"search", "3", "the reward for searching"},
		{"wait", "1", "the reward for waiting"},
	}},
	func(b *mdp.Builder, args arguments) error {
		alpha, badAlpha := args.probability("alpha")
		beta, badBeta := args.probability("beta")
		search, badSearch := args.reward("search")
		wait, badWait := args.reward("wait")
		if err := cmp.Or(badAlpha, badBeta, badSearch, badWait); err != nil {
			return err
		}
		b.Transition("high", "search", "high", alpha, search)
		b.Transition("high", "search", "low", 1-alpha, search)
		b.Transition("high", "wait", "high", 1, wait)
		b.Transition("low", "search", "low", beta, search)
		b.Transition("low", "search", "high", 1-beta, -3) // it is rescued and recharged
		b.Transition("low", "wait", "low", 1, wait)
		b.Transition("low", "recharge", "high", 1, 0)
		b.StartAt("high")
		b.SetDiscount(0.9)
		return nil
	},
}

// student is from lecture 2 of David Silver's course on reinforcement learning.
var student = recipe{
	Entry{Name: "student", Summary: "David Silver's student, torn between classes, Facebook and the pub"},
	func(b *mdp.Builder, _ arguments) error {
		for _, name := range []string{"facebook", "class1", "class2", "class3", "sleep"} {
			b.State(name)
		}
		declareActions(b, "facebook", "quit", "sleep", "study", "pub")
		b.Transition("facebook", "facebook", "facebook", 1, -1)
		b.Transition("facebook", "quit", "class1", 1, 0)
		b.Transition("class1", "facebook", "facebook", 1, -1)
		b.Transition("class1", "study", "class2", 1, -2)
		b.Transition("class2", "sleep", "sleep", 1, 0)
		b.Transition("class2", "study", "class3", 1, -2)
		b.Transition("class3", "study", "sleep", 1, 10)
		b.Transition("class3", "pub", "class1", 0.2, 1)
		b.Transition("class3", "pub", "class2", 0.4, 1)
		b.Transition("class3", "pub", "class3", 0.4, 1)
		b.Terminal("sleep")
		b.StartAt("class1")
		b.SetDiscount(1)
		return nil
	},
}

// bandit has Bernoulli arms. In context c the best arm is c mod arms, and the
// chance of a reward falls by p/arms with each arm after it.
var bandit = recipe{
	Entry{Name: "bandit", Summary: "A contextual bandit: one step that pays 0 or 1", Parameters: []Parameter{
		{"contexts", "2", "states, each as likely as the others"},
		{"arms", "3", "actions"},
		{"p", "0.9", "the probability that the best arm pays; 0.001 makes a rare reward"},
	}},
	func(b *mdp.Builder, args arguments) error {
		contexts, badContexts := args.whole("contexts", 1, mdp.MaxStates)
		arms, badArms := args.whole("arms", 1, mdp.MaxActions)
		best, badBest := args.probability("p")
		if err := cmp.Or(badContexts, badArms, badBest); err != nil {
			return err
		}
		pairs := float64(contexts) * float64(arms)
		if err := args.reserve(b, pairs, 2*pairs); err != nil {
			return err
		}
		b.Number(contexts, arms)
		for s := range contexts {
			for a := range arms {
				rank := (a + arms - s%arms) % arms
				p := float64(best * (float64(arms-rank) / float64(arms)))
				b.Add(s, a, mdp.Outcome{P: 1 - p, Next: int32(s), End: true})
				b.Add(s, a, mdp.Outcome{P: p, Reward: 1, Next: int32(s), End: true})
			}
		}
		startAnywhere(b, contexts)
		b.SetDiscount(1)
		return nil
	},
}
