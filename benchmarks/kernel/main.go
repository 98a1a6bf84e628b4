// Command kernel prints the tuned sampler's inner loop on this processor, and the Go version.
package main

import (
	"fmt"
	"runtime"

	"github.com/rollout/rollout/sim"
)

func main() {
	fmt.Printf("the %s kernel, %s\n", sim.Kernel(), runtime.Version())
}
