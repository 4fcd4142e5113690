# For PyTensor's repository: copy to .github/workflows/, and fill in SOURCE.
name: Conformance

on:
  pull_request:
    paths: ["pytensor/**", "conformance/**"]

permissions:
  contents: read

concurrency:
  group: conformance-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash # naming it turns on pipefail

env:
  # This project's git URL. It stands here because a pull request from a fork gets no repository variables.
  SOURCE: git+https://HOST/OWNER/REPOSITORY@COMMIT

jobs:
  changed:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # PyTensor's version comes from a tag
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: |
          uv venv --python 3.13 "$RUNNER_TEMP/env"
          uv pip install --python "$RUNNER_TEMP/env" --compile-bytecode -e . "pytensor-conformance[numba,jax,mlx-cpu] @ $SOURCE"
      # With PyMC, an edit that its graphs reach runs them. It must not replace the PyTensor under test.
      - run: |
          echo "-e $PWD" > "$RUNNER_TEMP/overrides.txt"
          uv pip install --python "$RUNNER_TEMP/env" --override "$RUNNER_TEMP/overrides.txt" pymc
      # What is kept is keyed on its source, so an older cache is never stale.
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/pytensor-conformance
          key: conformance-${{ github.run_id }}
          restore-keys: conformance-
      # An edit to PyTensor's core reaches the whole catalog. The verdict says what did not fit into the minutes.
      # HEAD is the pull request merged into its base, and the first parent is the base that it was merged into.
      - run: |
          known=$([ ! -d conformance ] || echo --known=conformance) # the project's own waivers
          "$RUNNER_TEMP/env/bin/pytensor-conformance" run --changed 'HEAD^1' --minutes 10 $known --out "$RUNNER_TEMP/changes"
      - if: ${{ !cancelled() }}
        run: |
          mkdir -p "$RUNNER_TEMP/changes" && cd "$RUNNER_TEMP/changes"
          [ -f compare.md ] || echo "## PyTensor conformance: no verdict. The job's log says why." > compare.md
          cat compare.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: changes
          path: ${{ runner.temp }}/changes

  # Runs none of the pull request's code, since it holds a token that can write.
  # A fork's token cannot comment; there the job summary has the same text.
  comment:
    needs: changed
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: changes
          path: changes
      - env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          RESULT: ${{ needs.changed.result }}
        # A green run starts no comment. It only corrects the one that an earlier failure left.
        run: |
          if [ "$RESULT" = success ]; then
            gh pr comment "$PULL_REQUEST" --body-file changes/compare.md --edit-last || true
          else
            gh pr comment "$PULL_REQUEST" --body-file changes/compare.md --edit-last --create-if-none
          fi
