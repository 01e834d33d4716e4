dist_man_MANS = \
	man/allot-advertise.1 \
	man/allot-backup.1 \
	man/allot-cert.1 \
	man/allot-config.1 \
	man/allot-drain.1 \
	man/allot-eval.1 \
	man/allot-fetch.1 \
	man/allot-history.1 \
	man/allot-hold.1 \
	man/allot-init.1 \
	man/allot-match.1 \
	man/allot-node.8 \
	man/allot-pause.1 \
	man/allot-q.1 \
	man/allot-reconfig.1 \
	man/allot-release.1 \
	man/allot-rm.1 \
	man/allot-sim.1 \
	man/allot-status.1 \
	man/allot-submit.1 \
	man/allot-submit.5 \
	man/allot-usage.1 \
	man/allot-userprio.1 \
	man/allot-why.1 \
	man/allot.1 \
	man/allot.conf.5 \
	man/allotd.8
