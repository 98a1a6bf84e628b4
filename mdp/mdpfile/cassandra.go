package mdpfile

import (
	"io"

	"github.com/rollout/rollout/mdp"
	"github.com/rollout/rollout/mdp/mdpfile/internal/cassandra"
)

// readCassandra reads a .mdp or .pomdp file from decoded text.
func readCassandra(r io.Reader, name string) (*mdp.Model, error) {
	return cassandra.Read(r, name)
}
