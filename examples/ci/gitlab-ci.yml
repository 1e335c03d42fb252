# Add to .gitlab-ci.yml. It needs a runner with bakefarm installed, the variable BAKEFARM_SERVER,
# and a submitter's token as the masked variable BAKEFARM_TOKEN.
bake:
  interruptible: true
  # With the last results in place, only stale levels are baked.
  cache:
    key: baked-$CI_COMMIT_REF_SLUG
    fallback_keys: [baked-$CI_DEFAULT_BRANCH]
    paths: [baked]
  script:
    - |
      bakefarm build --require-server --strict --timeout 3000 \
        --label "branch=$CI_COMMIT_REF_NAME" --label "commit=$CI_COMMIT_SHA"
    # Status 3 is a difference, which is for the reviewer to judge.
    - |
      for folder in baked/*/; do
        test "$CI_COMMIT_REF_NAME" != "$CI_DEFAULT_BRANCH" || break
        level=$(basename "$folder")
        bakefarm fetch latest --label "branch=$CI_DEFAULT_BRANCH" --label "level=$level" -o "before/$level" || continue
        bakefarm diff "before/$level" "$folder" -o "heat-maps/$level" || test $? = 3
      done
  artifacts:
    paths: [baked, heat-maps]
