manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/architecture.md \
	docs/classads.md \
	docs/dashboard.png \
	docs/enforcement.md \
	docs/failover.md \
	docs/htcondor.md \
	docs/install.md \
	docs/jobs.md \
	docs/matching.md \
	docs/migrating.md \
	docs/monitoring.md \
	docs/multicore.md \
	docs/multicore.png \
	docs/negotiation.md \
	docs/nodes.md \
	docs/operating.md \
	docs/performance.md \
	docs/protocol-jobs.md \
	docs/protocol.md \
	docs/security.md \
	docs/usage.md
