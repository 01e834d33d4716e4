bats_tests += t/sim/sim.bats
