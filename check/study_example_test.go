package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rollout/rollout/check"
	"github.com/rollout/rollout/exact"
	"github.com/rollout/rollout/mdp/catalog"
	"github.com/rollout/rollout/policy"
)

func ExampleHistories() {
	m, err := catalog.Load("random-walk")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Histories(context.Background(), m, policy.Uniform(m), 2, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Rows {
		fmt.Printf("%v: sampled %.2f, exact %.2f\n", row.History.States, row.Estimate, row.Exact.Value)
	}
	fmt.Println(result.Verdict.Outcome)
	// Output:
	// [3 2 1]: sampled 0.25, exact 0.25
	// [3 2 3]: sampled 0.25, exact 0.25
	// [3 4 3]: sampled 0.25, exact 0.25
	// [3 4 5]: sampled 0.25, exact 0.25
	// agree
}

func ExampleRewards() {
	m, err := catalog.Load("random-walk")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Rewards(context.Background(), m, policy.Uniform(m), 5, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	last := result.Rows[4]
	fmt.Printf("the fifth step pays %.5f, and five are worth %.5f of %.1f: %s\n",
		last.Reward.Exact.Value, last.Value.Exact.Value, result.Whole.Value, result.Verdict.Outcome)
	// Output: the fifth step pays 0.09375, and five are worth 0.21875 of 0.5: agree
}

func ExampleDistribution() {
	m, err := catalog.Load("small-gridworld")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Distribution(context.Background(), m, policy.Uniform(m), check.Detail{Levels: []float64{0.25}}, check.Options{})
	if err != nil {
		log.Fatal(err)
	}
	risk := result.Risks[0]
	fmt.Printf("the worst quarter: at most %.0f, and %.0f on average: %s\n", risk.Quantile.Estimate, risk.CVaR.Estimate, result.Verdict.Outcome)
	// Output: the worst quarter: at most -23, and -41 on average: agree
}

func ExampleCompare() {
	ctx := context.Background()
	m, err := catalog.Load("gridworld")
	if err != nil {
		log.Fatal(err)
	}
	optimum, err := exact.Optimize(ctx, m, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	var options check.Options
	options.Episodes = 10_000
	result, err := check.Compare(ctx, m, []check.Candidate{{Name: "optimal", Policy: optimum.Policy()}, {Name: "uniform", Policy: policy.Uniform(m)}}, options)
	if err != nil {
		log.Fatal(err)
	}
	d := result.Differences[0]
	fmt.Printf("optimal - uniform: sampled %.1f, exact %.3f\n", d.Sampled.Mean, d.Exact.Value)
	fmt.Println("pairing helped:", d.Sampled.Width() < d.UnpairedWidth)
	fmt.Println("at least as good in every state:", d.Order.Relation == check.ADominates)
	// Output:
	// optimal - uniform: sampled 16.4, exact 16.424
	// pairing helped: true
	// at least as good in every state: true
}
