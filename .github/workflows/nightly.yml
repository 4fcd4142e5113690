name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash # naming it turns on pipefail

env:
  UPSTREAM: https://github.com/pymc-devs/pytensor

jobs:
  # One commit for all shards, or they would not merge into one column.
  resolve:
    runs-on: ubuntu-latest
    outputs:
      main: ${{ steps.main.outputs.commit }}
    steps:
      - id: main
        run: |
          commit=$(git ls-remote --exit-code "$UPSTREAM" refs/heads/main | cut -f1)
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
      MAIN: ${{ needs.resolve.outputs.main }}
      SIDE: ${{ matrix.pytensor }}
      OS: ${{ matrix.os }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: |
          if [ "$SIDE" = main ]; then pytensor="pytensor @ git+$UPSTREAM@$MAIN"; else pytensor=pytensor; fi
          uv venv
          uv pip install --compile-bytecode ".[numba,jax,mlx-cpu]" "$pytensor"
      # GitHub's Macs are virtual, and MLX aborts on their GPU.
      - run: .venv/bin/pytensor-conformance run --full --no-cache --shard "$SHARD/4" --device cpu --out "reports/run/$SIDE/$OS/$SHARD"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: catalog-${{ matrix.pytensor }}-${{ matrix.os }}-${{ matrix.shard }}
          path: reports/run

  # On the pinned versions: a release of PyMC takes only one series of PyTensor.
  distributions:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: uvx --python "$(cat .python-version)" nox -s distributions -- --no-cache --out reports/run/distributions
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: catalog-distributions
          path: reports/run

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: uv venv && uv pip install --compile-bytecode ".[numba,jax,mlx-cpu]"
      - run: .venv/bin/pytensor-conformance fuzz --seed "$GITHUB_RUN_ID" --minutes 40 --out reports/fuzz
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: fuzz
          path: reports/fuzz

  # The graphs of PyTensor's own tests, another shard each night. The ledger is not pinned for them.
  upstream-tests:
    needs: resolve
    runs-on: ubuntu-latest
    timeout-minutes: 150
    continue-on-error: true
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: pymc-devs/pytensor
          ref: ${{ needs.resolve.outputs.main }}
          path: upstream
          fetch-depth: 0 # its version comes from a tag
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: uv venv && uv pip install --compile-bytecode ".[numba,jax,mlx-cpu]" -e "./upstream[tests]"
      - working-directory: upstream
        timeout-minutes: 120 # less than the job's, so that the rows so far are uploaded
        run: >-
          ../.venv/bin/pytensor-conformance check -m pytest --edges --shard "$((GITHUB_RUN_NUMBER % 16 + 1))/16"
          --out ../reports/upstream-tests -- tests/tensor/rewriting tests/scan
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: upstream-tests
          path: reports/upstream-tests

  reproducers:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # `package` installs from this clone's git URL, and uv refuses a shallow one
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false # torch alone would fill it
      - run: uvx --python "$(cat .python-version)" nox -s reproducers founding package

  publish:
    needs: [catalog, distributions]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    outputs:
      site: ${{ steps.site.outputs.artifact_id }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: catalog-*
          merge-multiple: true
          path: reports/tonight
      - name: Merge the shards
        id: merge
        run: |
          uv run --no-dev pytensor-conformance report reports/tonight --out reports/site
          cat reports/site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Compare with the night before
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Only the default branch has scheduled runs. One that found a divergence has failed, and counts.
          nights=$(gh run list --workflow nightly.yml --event schedule --limit 10 --json databaseId,conclusion \
            --jq '.[] | select(.conclusion == "success" or .conclusion == "failure") | .databaseId')
          compare() {
            printf '\n# %s on %s\n\n' "$1" "$2"
            for night in $nights; do
              # A night that is run again must not be compared with a later one.
              [ "$night" -lt "$GITHUB_RUN_ID" ] || continue
              gh run download "$night" --pattern "catalog-$1-$2-*" --dir "reports/$night/$1/$2" >&2 || continue
              uv run --no-dev pytensor-conformance compare "reports/$night/$1/$2" "reports/tonight/$1/$2" \
                --markdown --out "reports/site/$1/$2" 2>&1 || return 1
              return 0
            done
            echo "There is no earlier night to compare with."
          }
          status=0
          for side in release main; do
            compare "$side" ubuntu-latest || status=1
            compare "$side" macos-15 || true
          done >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        id: site
        if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        with:
          path: reports/site

  deploy:
    needs: publish
    if: >-
      !cancelled() && needs.publish.outputs.site
      && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-latest
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        id: deployment
