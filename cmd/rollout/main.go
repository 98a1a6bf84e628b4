// Command rollout samples a finite Markov decision process under a policy,
// computes the same values exactly, and says whether the two agree.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollout/rollout/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C then ends the program at once
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
