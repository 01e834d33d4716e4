bats_tests += t/htcondor/attributes.bats t/htcondor/gpus.bats t/htcondor/authorization.bats
bats_tests += t/htcondor/credentials.bats t/htcondor/daemons.bats t/htcondor/fence.bats \
	t/htcondor/reuse.bats t/htcondor/security.bats t/htcondor/wide.bats
bats_tests += t/htcondor/flocking.bats t/htcondor/networks.bats t/htcondor/parallel.bats
bats_tests += t/htcondor/master.bats
EXTRA_DIST += t/htcondor/firewall.sh
EXTRA_DIST += t/bench/unchanged_pool.py t/bench/unchanged_pool.sh
bats_tests += t/htcondor/pair.bats
