bats_tests += t/sim/htcondor.bats t/sim/live.bats t/sim/predicts_htcondor.bats \
	t/sim/predicts_nodes.bats t/sim/shipped.bats t/sim/sim.bats
EXTRA_DIST += t/sim/predicts.bash
