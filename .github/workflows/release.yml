# Pushing the tag vX.Y.Z publishes that version. Starting this by hand only builds and packages.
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
      matrix:
        # Native runners: ring has C to compile, and macOS links Apple's frameworks.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95 && rustup target add "$TARGET"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - if: runner.os == 'Windows'
        run: echo "RUSTFLAGS=-C target-feature=+crt-static" >>"$GITHUB_ENV"
      - run: cargo build --locked --profile dist --bins --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          if-no-files-found: error
          path: |
            target/${{ matrix.target }}/dist/kubectl-argo_*
            !target/${{ matrix.target }}/dist/*.d
            !target/${{ matrix.target }}/dist/*.pdb

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup default 1.95
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/binaries
      - name: Package
        run: |
          sources=()
          for folder in "$RUNNER_TEMP"/binaries/*; do sources+=(--from "${folder##*/}=$folder"); done
          krew/package.py "${sources[@]}" --homepage "$HOMEPAGE" --url "$HOMEPAGE/releases/download/$GITHUB_REF_NAME"
      - name: Publish the archives
        if: github.event_name == 'push'
        run: |
          # The archives bear the version in Cargo.toml, so a tag that differs from it finds none.
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes \
            krew/dist/*_"$GITHUB_REF_NAME"_* krew/dist/*.yaml krew/dist/SHA256SUMS
      # krew reads plugins/NAME.yaml on the default branch, so this repository is its own index.
      - name: Publish the index
        if: github.event_name == 'push' && !contains(github.ref_name, '-')
        env:
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          git switch "$BRANCH"
          cp krew/dist/index/plugins/*.yaml plugins/
          git add plugins/*.yaml
          git -c user.name=kubectl-argo -c user.email= commit --message "Index $GITHUB_REF_NAME for krew"
          git push origin "$BRANCH"
