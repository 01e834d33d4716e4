bats_tests += t/cedar/scripted.bats t/cedar/tools.bats
EXTRA_DIST += t/cedar/cedar.py t/cedar/scenes.py t/cedar/sessions-v1.sql
