EXTRA_DIST += etc

# Policies and scenarios include each other by relative paths, so they are installed as a tree.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)'
	cp -R --no-preserve=mode $(srcdir)/etc/monitoring $(srcdir)/etc/policies $(srcdir)/etc/scenarios \
		'$(DESTDIR)$(pkgdatadir)'

uninstall-local:
	cd '$(DESTDIR)$(pkgdatadir)' && rm -rf monitoring policies scenarios

# Bash looks a command's completion up by the command's name.
bashcompletiondir = $(datadir)/bash-completion/completions
bashcompletion_DATA = completions/allot
completions/allot: etc/allot.bash
	$(AM_V_GEN)$(MKDIR_P) completions && cp $(srcdir)/etc/allot.bash $@

systemdunitdir = $(prefix)/lib/systemd/system
systemdunit_DATA = allot-node.service allotd.service
FILL_IN_UNIT = $(AM_V_GEN)sed -e 's|@bindir[@]|$(bindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@localstatedir[@]|$(localstatedir)|g' $(srcdir)/etc/systemd/$@.in >$@
allot-node.service: etc/systemd/allot-node.service.in Makefile
	$(FILL_IN_UNIT)
allotd.service: etc/systemd/allotd.service.in Makefile
	$(FILL_IN_UNIT)

CLEANFILES += $(bashcompletion_DATA) $(systemdunit_DATA)
