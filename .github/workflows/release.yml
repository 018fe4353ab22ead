# Builds a wheel and an archive for each platform. A version tag also drafts a release of them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      # The main thread gets the 8 MB of stack that it has elsewhere.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C link-arg=/STACK:8388608
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95.0"
          manylinux: "2_28"
          args: --release --out dist

      - name: Load and query with the installed wheel
        env:
          LOADBAY_DATA_DIR: ${{ runner.temp }}/data
          NO_GCE_CHECK: "true"
        run: |
          wheels=(dist/*.whl)
          python -m pip install "${wheels[0]}[clients]" pytest
          loadbay load hr.staff examples/employees.csv
          loadbay query 'ASSERT (SELECT COUNT(*) FROM hr.staff) = 3'
          python -m pytest tests/clients/test_package.py

      - name: Pack the same program with its completions and man pages
        env:
          NAME: loadbay-${{ matrix.target }}
        run: |
          mkdir -p "$NAME/completions"
          cp "$(python -c 'import loadbay; print(loadbay.executable(), end="")')" LICENSE README.md "$NAME"
          loadbay manual "$NAME/man/man1"
          for shell in bash fish powershell zsh; do
            loadbay completions "$shell" > "$NAME/completions/loadbay.$shell"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            python -m zipfile --create "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum loadbay-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes loadbay-* SHA256SUMS
