package kernel

import (
	"math/bits"

	"github.com/rollout/rollout/internal/rng"
)

const (
	maxLanes = 1024
	group    = 8 // lanes in the widest vector
	// The spare lanes keep the fields from lying a multiple of 4096 bytes apart,
	// where loads from one would wait for stores to another.
	laneStride = maxLanes + 72
)

// lanes is a batch of episodes, each about to take a step. Assembly works on
// whole groups, so the lanes that fill up the last one must point into the table.
type lanes struct {
	a, b    [laneStride]uint64 // the generator
	u       [laneStride]uint64 // the step's random number
	at      [laneStride]uint64 // the slot that u picked, shifted up by classBits
	sum     [laneStride]float64
	episode [laneStride]uint64 // its place in the batch
}

// random is xoroshiro128++ (Blackman and Vigna), chosen because it vectorises
// without multiplying. It returns a number and the next state.
func random(a, b uint64) (u, nextA, nextB uint64) {
	u = bits.RotateLeft64(a+b, 17) + a
	b ^= a
	return u, bits.RotateLeft64(a, 49) ^ b ^ b<<21, bits.RotateLeft64(b, 28)
}

// column returns the column that u picks in a row of the given width.
func column(u, width uint64) uint64 {
	c, _ := bits.Mul64(u, width)
	return c
}

// side returns 1 if u is below the cut. A column with two different sides spans
// at most 2^63 numbers, so the sign of the difference tells.
func (s *Slot) side(u uint64) uint64 { return (u - s.Cut) >> 63 }

// launch says how a batch begins.
type launch struct {
	keyA, keyB uint64 // the stream's [rng.RowKey]
	index      uint64 // of the first episode
	first      uint64 // the first slot of the first row
	width      uint64
}

// beginGo puts new episodes in lanes 0 to n-1.
func beginGo(l *lanes, n int, from *launch) {
	for i := range l.a[:n] {
		u, a, b := random(rng.EpisodeKey(from.keyA, from.keyB, from.index+uint64(i)))
		l.a[i], l.b[i], l.u[i], l.at[i] = a, b, u, (from.first+column(u, from.width))<<classBits
		l.sum[i], l.episode[i] = 0, uint64(i)
	}
}

// advanceGo moves lanes from to to-1 on by one step for each weight.
func advanceGo(l *lanes, from, to int, t *Table, weights []float64) {
	for _, weight := range weights {
		stepGo(l, uint(from), uint(to), t, weight)
	}
}

func stepGo(l *lanes, from, to uint, t *Table, weight float64) {
	slots := t.slots
	for i := from; i < min(to, maxLanes); i++ {
		slot := &slots[l.at[i]>>classBits]
		side := slot.side(l.u[i])
		l.sum[i] += float64(weight * slot.Reward[side]) // the conversion forbids a fused multiply-add
		row := slot.Next[side]

		u, a, b := random(l.a[i], l.b[i])
		l.a[i], l.b[i], l.u[i] = a, b, u
		l.at[i] = (row.first() + column(u, uint64(t.widths[row.class()]))) << classBits
	}
}

// retireGo stores the sums of the episodes that have ended, among lanes 0 to
// n-1, and refills their lanes from the last ones. It returns how many are
// left, and how many steps were spent in the sink.
func retireGo(l *lanes, n int, returns []float64) (left int, sunk uint64) {
	var ended [maxLanes]uint16
	count := uint64(0)
	for i, at := range l.at[:n] {
		ended[count%maxLanes] = uint16(i)
		count += (at - sinkSlots<<classBits) >> 63 // 1 in the sink, without a branch
	}
	for k := int(count) - 1; k >= 0; k-- {
		i := ended[k]
		returns[l.episode[i]] = l.sum[i]
		sunk += l.at[i] >> classBits
		n--
		l.a[i], l.b[i], l.u[i], l.at[i], l.sum[i], l.episode[i] = l.a[n], l.b[n], l.u[n], l.at[n], l.sum[n], l.episode[n]
	}
	return n, sunk
}
