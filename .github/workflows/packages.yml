# Builds the seven binaries, tests each on its own platform, and on a tag publishes them.
name: Packages

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm run build:debug
      - run: git diff --exit-code -- index.d.ts js/generated.ts docs/reference.md
      - run: npm run lint
      - run: cargo test --locked

  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - {
              platform: linux-arm64-gnu,
              target: aarch64-unknown-linux-gnu,
              runner: ubuntu-24.04-arm,
            }
          - {
              platform: linux-arm64-musl,
              target: aarch64-unknown-linux-musl,
              runner: ubuntu-24.04-arm,
            }
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup target add ${{ matrix.target }}
      - run: npm run package -- --platform "$PLATFORM"

      - name: Put the packed binary where the tests load it
        run: tar -xzf artifacts/toolbox-native-"$PLATFORM"-*.tgz --strip-components=1 package/toolbox-native.node
      - name: Test
        if: ${{ !endsWith(matrix.platform, '-musl') }}
        run: node scripts/test.js --behaviour
      - name: Test on Alpine
        if: endsWith(matrix.platform, '-musl')
        run: >-
          docker run --rm --init --volume "$PWD:/repository" --workdir /repository node:24-alpine sh -ec
          'apk add bash git procps; npm ci --ignore-scripts; node scripts/test.js --behaviour'

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: artifacts/*.tgz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      # Trusted publishing: npm trades this job's identity for a short-lived token, so no secret is stored.
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          # Trusted publishing needs npm 11.5.1 or later, which the current Node 24 brings.
          node-version: 24
          check-latest: true
      - uses: actions/download-artifact@v5
      - name: Publish the binaries, then the package that depends on them
        run: |
          version="${GITHUB_REF_NAME#v}"
          main="./linux-x64-gnu/toolbox-native-$version.tgz"
          if [ ! -e "$main" ]; then
            echo "::error::The tag $GITHUB_REF_NAME is not the version in package.json."
            exit 1
          fi
          case "$version" in *-*) tag=next ;; *) tag=latest ;; esac

          # A rerun after a failure passes over what is already out, if it is this very tarball.
          publish() {
            published="$(npm view "$1@$version" dist.shasum 2>/dev/null || true)"
            [ "$published" = "$(sha1sum "$2" | cut -d ' ' -f 1)" ] ||
              npm publish "$2" --provenance --access public --tag "$tag"
          }
          for platform in *; do
            publish "toolbox-native-$platform" "./$platform/toolbox-native-$platform-$version.tgz"
          done
          publish toolbox-native "$main"
