# On a tag such as v0.2.0, builds every package and attaches them to a draft release.
# Publishing that release, and to the registries, is left to a person.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag, the crates and the npm package agree
        run: |
          test "$GITHUB_REF_NAME" = "v$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)"
          test "$GITHUB_REF_NAME" = "v$(jq -r .version js/package.json)"

  native:
    needs: version
    strategy:
      matrix:
        # The binaries for Linux need the glibc of the runner or a later one, so the runner is old.
        include:
          - { runner: ubuntu-22.04, platform: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-15, platform: macos-arm64 }
          - { runner: macos-15-intel, platform: macos-x86_64 }
          - { runner: windows-2022, platform: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build the binary
        env:
          NAME: meshtwin-${{ github.ref_name }}-${{ matrix.platform }}
        run: |
          cargo install --path crates/cli --locked --no-track --root "$NAME"
          cp LICENSE-* README.md "$NAME"
          mkdir dist
          tar -czf "dist/$NAME.tar.gz" "$NAME"
          "$NAME/bin/meshtwin" optimize assets/frame.glb -o native.glb --preset web --verify
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --manifest-path crates/python/Cargo.toml --out dist
          manylinux: "2_28"
      - name: Check that the wheel writes the same bytes
        run: |
          python -m pip install --no-index --find-links dist meshtwin
          python -m meshtwin optimize assets/frame.glb -o wheel.glb --preset web
          cmp native.glb wheel.glb
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  npm:
    needs: version
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: wasm32-unknown-unknown
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: npm ci && npm run package
        working-directory: js
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: js/dist

  release:
    needs: [native, npm]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
