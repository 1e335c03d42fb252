# Copy to .github/workflows/lighting.yml. It needs a runner with bakefarm installed, the variable
# BAKEFARM_SERVER, and a submitter's token as the secret BAKEFARM_TOKEN.
name: Lighting

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# A newer push cancels this run, and so its jobs on the farm.
concurrency:
  group: lighting-${{ github.ref }}
  cancel-in-progress: true

jobs:
  bake:
    runs-on: self-hosted
    env:
      BAKEFARM_SERVER: ${{ vars.BAKEFARM_SERVER }}
      BAKEFARM_TOKEN: ${{ secrets.BAKEFARM_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true

      # With the last results in place, only stale levels are baked.
      - uses: actions/cache@v4
        with:
          path: baked
          key: baked-${{ github.sha }}
          restore-keys: baked-

      # With exec, the runner's signal reaches bakefarm and not just the shell.
      - name: Bake
        run: |
          exec bakefarm build --require-server --strict --timeout 3600 \
            --label "branch=$GITHUB_REF_NAME" --label "commit=$GITHUB_SHA"

      # Status 3 is a difference, which is for the reviewer to judge.
      - name: Compare with main
        if: github.event_name == 'pull_request'
        run: |
          for folder in baked/*/; do
            level=$(basename "$folder")
            bakefarm fetch latest --label branch=main --label "level=$level" -o "before/$level" || continue
            bakefarm diff "before/$level" "$folder" -o "heat-maps/$level" || test $? = 3
          done

      - uses: actions/upload-artifact@v4
        with:
          name: lighting
          path: |
            baked
            heat-maps
