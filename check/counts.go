package check

import (
	"errors"
	"math"
	"sync"

	"github.com/rollout/rollout/estimator"
)

// inOrder passes on the blocks of a job in the order of their episodes, whichever
// worker finishes first. After an interruption it has passed on the same unbroken
// prefix that the run's own estimates use.
type inOrder[T any] struct {
	use func(index int64, x T)

	mu      sync.Mutex
	next    int64
	waiting map[int64][]T
}

func newInOrder[T any](use func(index int64, x T)) *inOrder[T] {
	return &inOrder[T]{use: use, waiting: map[int64][]T{}}
}

// add takes what the episodes from first on gave, and keeps the slice.
func (o *inOrder[T]) add(first int64, block []T) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting[first] = block
	for o.waiting[o.next] != nil {
		block = o.waiting[o.next]
		delete(o.waiting, o.next)
		for _, x := range block {
			o.use(o.next, x)
			o.next++
		}
	}
}

// indicator is a statistic that is 0 or 1.
var indicator = estimator.Statistic{Range: span(0, 1), Sign: 1}

// hits returns the summary of k ones among n.
func hits(k, n int64) estimator.Summary {
	s := estimator.Repeat(0, n-k).Merge(estimator.Repeat(1, k))
	if n > 0 {
		s.Mean = float64(k) / float64(n)
	}
	return s
}

// frequency returns the estimate, without an interval, of a probability from k of n.
func frequency(k, n int64) *estimator.Estimate {
	s := hits(k, n)
	return &estimator.Estimate{Episodes: n, Mean: share(k, n), SD: math.Sqrt(s.Variance()), Statistic: indicator, Summary: s}
}

// share returns k/n, which is NaN without episodes.
func share(k, n int64) float64 { return float64(k) / float64(n) }

// checkCounting refuses the options that counts do not support.
func (o Options) checkCounting() error {
	if o.Precision > 0 || o.Student {
		return errors.New("frequencies have sound intervals from a planned number of episodes; give neither a precision nor Student intervals")
	}
	return nil
}
