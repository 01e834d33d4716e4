bats_tests += t/http/http.bats t/http/reasons.bats t/http/pages.bats
EXTRA_DIST += t/http/browser.py t/http/site.bash
