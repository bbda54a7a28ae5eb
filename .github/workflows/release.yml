# A tag vVERSION gives a draft release with every package. Publishing is done by hand; see docs/installing.md.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: pip install -r packaging/requirements.txt
      - run: scripts/package build --tag "$GITHUB_REF_NAME"
      - run: scripts/package pack
      - run: scripts/package try --way npx --way npm --way uvx --way pipx --way archive --model all-MiniLM-L6-v2
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: target/dist/*.whl
          if-no-files-found: error

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: wheel-*
          merge-multiple: true
          path: target/dist
      - run: scripts/package pack --tag "$GITHUB_REF_NAME" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" target/dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
