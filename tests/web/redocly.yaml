# The linter's default rules, with warnings as errors.
extends:
  - recommended-strict
rules:
  info-license: off # The project states no licence.
