# The peers, as benchmarks/run installs them.
channels: [conda-forge]
dependencies:
  - python=3.12.15
  - gymnasium=1.2.3
  - numba=0.68.0
  - numpy=2.5.4
  - scipy=1.18.1
