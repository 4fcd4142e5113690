name: CI

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      mac:
        description: To run MLX on Metal too, the label of a self-hosted Mac
        type: string

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash # naming it turns on pipefail

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - uses: raven-actions/actionlint@3d39aea434753780c3b3d4a1a31c854b4dbf49d7 # v2.2.0
        with:
          files: .github/workflows/*.yml, docs/*.yml
      - run: .ci/run

  backend:
    name: ${{ matrix.backend }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-15]
        backend: [cvm, c, py, numba, jax, mlx, pytorch]
    env:
      BACKEND: ${{ matrix.backend }}
      PYTENSOR_CONFORMANCE_CACHE: reports/store
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          # The jobs install different packages under one key, and torch alone would fill the cache.
          enable-cache: false
      # What is kept is keyed on its content, so an older store is never stale.
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: reports/store
          key: store-${{ matrix.os }}-${{ matrix.backend }}-${{ github.run_id }}
          restore-keys: store-${{ matrix.os }}-${{ matrix.backend }}-
      # GitHub's Macs are virtual, and MLX aborts on their GPU.
      - run: uvx --python "$(cat .python-version)" nox -s "backend($BACKEND)" -- --device cpu --out reports/run
      - if: ${{ !cancelled() }}
        run: .ci/record reports/run reports/run/known.patch
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: run-${{ matrix.os }}-${{ matrix.backend }}
          path: reports/run

  mac:
    name: ${{ matrix.session }} on macos-15
    runs-on: macos-15
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        session: [tests, model]
    env:
      SESSION: ${{ matrix.session }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - run: uvx --python "$(cat .python-version)" nox -s "$SESSION"

  environment:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: openblas, os: ubuntu-latest, package: libopenblas-dev, flags: blas__ldflags=-lopenblas, backend: c, products: true}
          - {name: no-blas, os: ubuntu-latest, package: g++, flags: blas__ldflags=, backend: c, products: true}
          - {name: clang, os: ubuntu-latest, package: clang, flags: cxx=clang++, backend: c}
          - {name: arm64, os: ubuntu-24.04-arm, package: g++, flags: cxx=g++, backend: cvm}
    env:
      BACKEND: ${{ matrix.backend }}
      PACKAGE: ${{ matrix.package }}
      PRODUCTS: ${{ matrix.products }}
      PYTENSOR_FLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - run: sudo apt-get update -qq && sudo apt-get install -qq "$PACKAGE"
      - run: |
          graphs=()
          [ -z "$PRODUCTS" ] || graphs=(--op={Dot,Dot22,Dot22Scalar,BatchedDot,Gemm,Gemv})
          uvx --python "$(cat .python-version)" nox -s "backend($BACKEND)" -- "${graphs[@]}" --out reports/run
      - if: ${{ !cancelled() }}
        run: .ci/record reports/run reports/run/known.patch
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: environment-${{ matrix.name }}
          path: reports/run

  metal:
    if: ${{ inputs.mac }}
    runs-on: ${{ inputs.mac }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: uvx --python "$(cat .python-version)" nox -s "backend(mlx)" -- --device gpu --out reports/run
      - if: ${{ !cancelled() }}
        run: .ci/record reports/run reports/run/known.patch
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: run-metal
          path: reports/run

  report:
    needs: [backend, metal]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: run-*
          path: reports/runs
      - run: |
          uv run --no-dev pytensor-conformance report reports/runs --out reports/merged
          cat reports/merged/summary.md >> "$GITHUB_STEP_SUMMARY"
          .ci/record reports/runs reports/merged/known.patch
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report
          path: reports/merged
