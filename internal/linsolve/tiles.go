package linsolve

import "github.com/rollout/rollout/internal/hugepage"

// A tile has 2^tileBits rows and columns, so that its part of x fits a core's cache.
const (
	tileBits = 15
	tileSize = 1 << tileBits
)

// tiles is a matrix cut into square tiles. Where a large matrix has its entries all
// over each row, nearly every one would otherwise cost a sweep a cache miss.
type tiles struct {
	side        int     // tiles along each side
	first       []int32 // by tile, row by row, and one more
	row, column []uint16
	p           []float64
}

// newTiles returns nil unless m is large, and a good part of it far from the diagonal.
func newTiles(m Matrix) *tiles {
	n := len(m.First) - 1
	if n < 8*tileSize || !m.scattered() {
		return nil
	}
	t := &tiles{side: (n + tileSize - 1) / tileSize, row: hugepage.Make[uint16](len(m.P)), column: hugepage.Make[uint16](len(m.P)), p: vector(len(m.P))}
	next := make([]int32, t.side)
	for top := 0; top < n; top += tileSize {
		bottom := min(top+tileSize, n)
		clear(next)
		for _, j := range m.To[m.First[top]:m.First[bottom]] {
			next[j>>tileBits]++
		}
		at := m.First[top]
		for c, count := range next {
			t.first, next[c], at = append(t.first, at), at, at+count
		}
		for i := top; i < bottom; i++ {
			to, p := m.Row(int32(i))
			for k, j := range to {
				at := next[j>>tileBits]
				t.row[at], t.column[at], t.p[at], next[j>>tileBits] = uint16(i%tileSize), uint16(j%tileSize), p[k], at+1
			}
		}
	}
	t.first = append(t.first, int32(len(m.P)))
	return t
}

func (m *Matrix) scattered() bool {
	far, seen := 0, 0
	for i := int32(0); i < int32(len(m.First)-1); i += 997 {
		to, _ := m.Row(i)
		for _, j := range to {
			if seen++; max(i-j, j-i) > tileSize {
				far++
			}
		}
	}
	return far > seen/3
}

// sweep is [sweeps.sweep], but sets a whole row of tiles' worth of x at a time.
func (t *tiles) sweep(gamma float64, b, x, change []float64) (total float64) {
	sums := new([tileSize]float64)
	for r := range t.side {
		clear(sums[:])
		for c := range t.side {
			from, to := t.first[r*t.side+c], t.first[r*t.side+c+1]
			row, column, part := t.row[from:to], t.column[from:to], x[c*tileSize:]
			for k, p := range t.p[from:to] {
				sums[row[k]%tileSize] += float64(p * part[column[k]])
			}
		}
		for i := r * tileSize; i < min((r+1)*tileSize, len(x)); i++ {
			next := b[i] + float64(gamma*sums[i%tileSize])
			total += next - x[i]
			x[i], change[i] = next, next-x[i]
		}
	}
	return total
}
