name: Release builds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable
      - run: cargo build --release --locked -p lorebook
      - run: scripts/try-binary target/release/lorebook
      - name: Pack the binary
        run: |
          mkdir dist
          program=lorebook
          if [ "$RUNNER_OS" = Windows ]; then program=lorebook.exe; fi
          tar -czf "dist/lorebook-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE-APACHE LICENSE-MIT -C target/release "$program"
      - name: Build the wheel, and try it
        run: |
          pip install "maturin>=1.9,<2"
          maturin build --release --manifest-path sdk/python/Cargo.toml --out dist
          pip install --no-index dist/*.whl
          scripts/try-binary "$(command -v lorebook)"
      - uses: actions/upload-artifact@v4
        with:
          name: lorebook-${{ matrix.os }}
          path: dist
