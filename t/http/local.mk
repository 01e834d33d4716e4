bats_tests += t/http/http.bats t/http/reasons.bats t/http/pages.bats t/http/monitoring.bats
EXTRA_DIST += t/http/alerts_test.yml t/http/browser.py t/http/site.bash
