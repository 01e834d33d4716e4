bats_tests += t/http/http.bats
