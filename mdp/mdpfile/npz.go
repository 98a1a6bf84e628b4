package mdpfile

import (
	"io"
	"os"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/mdp/mdpfile/internal/arrays"
)

// readNPZ reads a model from NumPy arrays. Unless it is empty, axes gives the
// order of the transitions' axes.
func readNPZ(path, name, axes string) (*mdp.Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return arrays.Read(f, size, name, axes)
}
