# For your project's .gitlab-ci.yml. In the project's CI/CD variables, set FPAB_REPOSITORY and
# FPAB_COMMIT to the address and the version of the copy of fpab that you trust.
frame-pointers:
  image: debian:stable
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    FPAB_SUITE: fpab.yaml
  before_script:
    # Add here what your project needs to be built.
    - apt-get update && apt-get install -y git ca-certificates
    - fpab_dir=$(mktemp -d)
    - git clone -q "$FPAB_REPOSITORY" "$fpab_dir" && git -C "$fpab_dir" checkout -q "$FPAB_COMMIT"
    - sh "$fpab_dir/harness/packaging/install-packages" build
    - make -s -C "$fpab_dir" -j"$(nproc)"
    - PATH=$fpab_dir/build:$PATH
  script:
    # The first variable is set only if the pipeline runs on the merged result.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - status=0
    - fpab check "$FPAB_SUITE" --base "$base" -o fpab-study || status=$?
    - fpab check fpab-study --format md >fpab-comment.md || true
    - fpab check fpab-study --format junit >fpab-junit.xml || true
    - exit "$status"
  artifacts:
    when: always
    expose_as: frame pointers
    paths: [fpab-comment.md]
    reports:
      junit: fpab-junit.xml
