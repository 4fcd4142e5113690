# For PyTensor's repository: copy to .github/workflows/, and set the repository variable
# CONFORMANCE_SOURCE to this project's git URL, as in git+https://HOST/OWNER/REPOSITORY@COMMIT.
name: Conformance

on:
  pull_request:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      matrix:
        side: [base, head]
    steps:
      - uses: actions/checkout@v4
        with:
          # The head is the pull request merged into its base, so that only its own changes show.
          ref: ${{ matrix.side == 'base' && github.event.pull_request.base.sha || github.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      - env:
          SOURCE: ${{ vars.CONFORMANCE_SOURCE }}
        run: uv venv --python 3.13 && uv pip install --compile-bytecode -e . "pytensor-conformance[numba,jax,mlx] @ $SOURCE"
      # Status 1 is for `compare` to judge; status 2 means that the run itself failed.
      - run: .venv/bin/pytensor-conformance run --out conformance-run || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.side }}
          path: conformance-run

  # Runs none of the pull request's code, since it holds a token that can write.
  compare:
    needs: run
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: astral-sh/setup-uv@v6
      - uses: actions/download-artifact@v4
        with:
          path: runs
      - env:
          SOURCE: ${{ vars.CONFORMANCE_SOURCE }}
        run: uvx --from "$SOURCE" pytensor-conformance compare runs/base runs/head --out changes
      - if: ${{ !cancelled() }}
        run: cat changes/compare.md >> "$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment; there the job summary has the same text.
      - if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file changes/compare.md --edit-last --create-if-none
