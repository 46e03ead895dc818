timeout:
  match: ['^(?P<name>@{0,2}[\w.~+-]*//\S{1,200}) +timeout in ', '^timeout: (?P<name>@{0,2}[\w.~+-]*//\S{1,200})']
  cause: The test {name} ran out of time.
  fix: Run it alone with `buildkit test {profile}`, and raise `--test_timeout` under `test.flags` if it is only slow.
failed:
  explained_by: [gpu-arch]
  match:
    - '^(?:error|fail): (?P<name>test\w{1,200}) \('
    - '^fail: (?P<name>@{0,2}[\w.~+-]*//\S{1,200})'
    - '^(?P<name>@{0,2}[\w.~+-]*//\S{1,200}) +(?:\(cached\) )?failed in '
    - 'build completed, \d+ tests? failed'
    - 'executed \d+ out of \d+ tests?:.{0,100} fails? (?:locally|remotely)'
    - '^\[  failed  \] (?P<name>[a-z][\w./]{0,200})?'
    - '^failed \((?:failures|errors)=\d'
    - '^failed (?P<name>\S{1,200}\.py::\S{1,200})'
    - '^=* ?\d+ failed(?:,| in )'
    - 'the following tests failed'
  exit_codes: [3]
  failure_codes: ['testCommand\.TESTS_FAILED']
  cause: The code built, but {name|a test} failed.
  fix: Read the test's log, and rerun it with `buildkit test {profile}`. For a flaky one, raise `test.attempts` (in plain Bazel, `--flaky_test_attempts`).
none-found:
  match: ['no test targets were found, yet testing was requested']
  exit_codes: [4]
  cause: No test matches the targets and filters.
  fix: Check the targets and tag filters under `test` in the profile.
