bats_tests += t/htcondor/credentials.bats t/htcondor/daemons.bats t/htcondor/fence.bats \
	t/htcondor/reuse.bats t/htcondor/wide.bats
EXTRA_DIST += t/bench/unchanged_pool.py t/bench/unchanged_pool.sh
