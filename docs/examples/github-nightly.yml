# For .github/workflows in a checkout of fpab that also holds a policy.yaml. GitHub drops a cache
# that is unused for a week, so the studies are kept as an artifact too.
name: frame pointers
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
concurrency: frame-pointers
permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - name: Build fpab
        run: |
          harness/packaging/install-packages build
          sudo apt-get install -y tcl
          make -j"$(nproc)"
      - uses: actions/cache/restore@v4
        with:
          path: |
            nights
            ~/.cache/fpab
          key: fpab-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fpab-
      - name: Measure
        run: build/fpab run suites/quick.yaml --into nights --precision 0.3 --total-time 90m --recheck --policy policy.yaml || test $? = 3
      - uses: actions/cache/save@v4
        with:
          path: |
            nights
            ~/.cache/fpab
          key: fpab-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Report
        run: |
          build/fpab trend nights --policy policy.yaml --gate --strict --format md >>"$GITHUB_STEP_SUMMARY" || test $? = 1
          build/fpab trend nights --policy policy.yaml --format html >history.html
      - uses: actions/upload-artifact@v4
        with:
          name: history
          path: |
            history.html
            nights
      - name: Gate
        run: build/fpab trend nights --policy policy.yaml --gate --strict
