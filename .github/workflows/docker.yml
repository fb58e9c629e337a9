# The sandbox's contract on a live Docker engine, which .ci/run cannot count on.
name: Docker sandbox

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  contract:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm ci
      - run: docker build -t spexc-sandbox runtime/sandbox
      - run: npx vitest run test/runtime/sandbox/contract.test.ts -t "live engine"
        env:
          SPEXC_TEST_DOCKER_HOST: unix:///var/run/docker.sock
