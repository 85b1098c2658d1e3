name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  cpu:
    name: CPU, simulator, machine code and linters
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:12
      options: --privileged # the ROCm tree needs mounts
    steps:
      - run: apt-get update && apt-get install -y git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/test

  rocm:
    name: AMD GPU
    # Never run a fork's code on our own machine.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, rocm]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: scripts/rocm scripts/gpu-report "$GITHUB_STEP_SUMMARY"
