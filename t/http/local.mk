bats_tests += t/http/http.bats t/http/reasons.bats
