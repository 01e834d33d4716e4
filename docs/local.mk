manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/classads.md \
	docs/jobs.md \
	docs/matching.md \
	docs/monitoring.md \
	docs/nodes.md \
	docs/operating.md \
	docs/protocol-jobs.md \
	docs/protocol.md \
	docs/security.md \
	docs/usage.md
