name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: raven-actions/actionlint@v2
      - run: .ci/run

  backend:
    name: ${{ matrix.backend }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    # macOS and PyTorch have no pinned ledger yet. Each such job uploads a draft of one.
    continue-on-error: ${{ matrix.os == 'macos-15' || matrix.backend == 'pytorch' }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-15]
        backend: [cvm, c, py, numba, jax, mlx, pytorch]
    env:
      BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uvx nox -s "backend($BACKEND)" -- --out reports/run
      - name: Draft ledger entries
        if: ${{ !cancelled() }}
        run: |
          command=(.nox/backend-"$BACKEND"/bin/pytensor-conformance draft reports/run)
          "${command[@]}" > reports/run/known.toml
          "${command[@]}" --support "$BACKEND" > reports/run/support.toml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run-${{ matrix.os }}-${{ matrix.backend }}
          path: reports/run

  report:
    needs: backend
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          path: reports/runs
      - run: |
          uv run --no-dev pytensor-conformance report reports/runs --out reports/merged
          cat reports/merged/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: reports/merged
