# To release, change the version in package.json, Cargo.toml and .claude-plugin/plugin.json. Then run these, commit, and
# push to main:
#   npm install --package-lock-only --ignore-scripts
#   cargo update --workspace && cargo update --workspace --manifest-path fuzz/Cargo.toml
#   npm run build
# This builds and tests each target on its own system, packs those very files, and publishes them with provenance.
#
# A maintainer publishes the first version, which has no provenance, with npm 11.15 and two-factor authentication:
#   1. Create an environment named `npm` in the repository's settings.
#   2. Start this workflow by hand, and unzip its `tarball` artifact.
#   3. npm login && npm publish ./pi-countersign-<version>.tgz --access public
#   4. npm trust github pi-countersign --repo <owner>/<repository> --file release.yml --env npm --allow-publish
# Neither this workflow nor those steps have been run against GitHub or npm.
name: Release

on:
  push:
    branches: [main]
    paths: [package.json]
  # Started by hand, it stops at the tested tarball. The first release needs that: npm trusts a workflow only for a
  # package that exists.
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.compare.outputs.changed }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: compare
        name: Compare the version with the one before this push
        if: github.event_name == 'push'
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          # A new branch or a forced push has nothing to compare with, and releases nothing.
          before=$(git show "$BEFORE:package.json" | jq -r .version) || exit 0
          if [ "$before" != "$(jq -r .version package.json)" ]; then echo changed=true >>"$GITHUB_OUTPUT"; fi

  build:
    name: ${{ matrix.target }}
    needs: version
    if: github.event_name == 'workflow_dispatch' || needs.version.outputs.changed == 'true'
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64-gnu, runner: ubuntu-24.04 }
          - { target: linux-x64-musl, runner: ubuntu-24.04 }
          - { target: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { target: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: win32-x64-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false

      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      - name: Build for glibc 2.17 or musl
        if: runner.os == 'Linux'
        run: |
          node scripts/dist.mts "$TARGET"
          cp "target/dist/countersign.$TARGET.node" .
      - name: Build for macOS 11
        if: runner.os == 'macOS'
        run: MACOSX_DEPLOYMENT_TARGET=11.0 node scripts/build.mjs
      - name: Build with the C runtime linked in
        if: runner.os == 'Windows'
        run: RUSTFLAGS=-Ctarget-feature=+crt-static node scripts/build.mjs

      - name: Smoke test
        if: ${{ !endsWith(matrix.target, '-musl') }}
        run: node scripts/smoke.cjs
      - name: Locks, shims and job objects
        if: runner.os == 'Windows'
        run: node scripts/smoke-windows.cjs
      - name: Smoke test on Alpine
        if: endsWith(matrix.target, '-musl')
        run: docker run --rm -v "$PWD:/package:ro" node:24-alpine sh -c 'apk add git && node /package/scripts/smoke.cjs'
      - name: Test in Pi
        if: endsWith(matrix.target, '-gnu')
        run: |
          npm ci --ignore-scripts
          npx vitest run

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: addon-${{ matrix.target }}
          path: countersign.${{ matrix.target }}.node
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: addon-*
          merge-multiple: true
          path: target/dist
      - run: npm ci --ignore-scripts
      - name: Name the repository, which provenance requires
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: node scripts/dist.mts --pack-only
      - name: Inspect the tarball and install it
        run: |
          tar -tvzf target/dist/*.tgz
          node scripts/check-installs.mts --from target/dist/*.tgz tarball library
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: tarball
          path: target/dist/*.tgz
          if-no-files-found: error

  # The one job that can publish runs none of the project's code.
  publish:
    needs: pack
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: tarball
      - run: npm publish ./*.tgz --provenance --access public
