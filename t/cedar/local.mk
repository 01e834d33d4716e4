bats_tests += t/cedar/daemons.bats t/cedar/tools.bats
