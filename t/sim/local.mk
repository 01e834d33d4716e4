bats_tests += t/sim/live.bats t/sim/shipped.bats t/sim/sim.bats
