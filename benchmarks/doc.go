// Package benchmarks measures rollout against a textbook loop and against itself. Each
// benchmark runs its two sides in turn and reports their ratio, which a machine's
// drifting speed affects far less than either time. README.md has the comparison with
// Python's peers.
package benchmarks
