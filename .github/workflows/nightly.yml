name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # One commit for all shards, or they would not merge into one column.
  resolve:
    runs-on: ubuntu-latest
    outputs:
      main: ${{ steps.main.outputs.commit }}
    steps:
      - id: main
        run: |
          commit=$(git ls-remote https://github.com/pymc-devs/pytensor refs/heads/main | cut -f1)
          echo "commit=$commit" >> "$GITHUB_OUTPUT"

  catalog:
    needs: resolve
    name: ${{ matrix.pytensor }} on ${{ matrix.os }}, shard ${{ matrix.shard }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    continue-on-error: ${{ matrix.os == 'macos-15' }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-15]
        pytensor: [release, main]
        shard: [1, 2, 3, 4]
    env:
      PYTENSOR: ${{ matrix.pytensor == 'main' && format('git+https://github.com/pymc-devs/pytensor@{0}', needs.resolve.outputs.main) || 'pytensor' }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv venv && uv pip install --compile-bytecode ".[numba,jax,mlx]" "$PYTENSOR"
      - run: .venv/bin/pytensor-conformance run --full --shard ${{ matrix.shard }}/4 --out reports/run
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.pytensor }}-${{ matrix.os }}-${{ matrix.shard }}
          path: reports/run

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv venv && uv pip install --compile-bytecode ".[numba,jax,mlx]"
      - run: .venv/bin/pytensor-conformance fuzz --seed "$GITHUB_RUN_ID" --minutes 40 --out reports/fuzz
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fuzz
          path: reports/fuzz

  reproducers:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uvx nox -s reproducers founding package

  publish:
    needs: catalog
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      id-token: write
      pages: write
    environment: github-pages
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          path: reports/tonight/release
      - uses: actions/download-artifact@v4
        with:
          pattern: main-*
          path: reports/tonight/main
      - name: Merge the shards
        run: |
          uv run --no-dev pytensor-conformance report reports/tonight --out reports/site
          cat reports/site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Compare with the night before
        run: |
          before=$(gh run list --workflow nightly.yml --status completed --limit 1 --json databaseId --jq '.[].databaseId')
          worst=0
          for side in release main; do
            if [ -n "$before" ] && gh run download "$before" --pattern "$side-*" --dir "reports/before/$side"; then
              uv run --no-dev pytensor-conformance compare "reports/before/$side" "reports/tonight/$side" \
                --markdown --out "reports/site/$side" >> "$GITHUB_STEP_SUMMARY" || worst=$?
            else
              echo "There is no earlier run of $side to compare with." >> "$GITHUB_STEP_SUMMARY"
            fi
          done
          exit "$worst"
      - uses: actions/upload-pages-artifact@v3
        if: ${{ !cancelled() }}
        with:
          path: reports/site
      - uses: actions/deploy-pages@v4
        if: ${{ !cancelled() }}
