"""The samplers and solvers that rollout is measured against."""
