bats_tests += t/cedar/scripted.bats t/cedar/tokens.bats t/cedar/tools.bats
bats_tests += t/cedar/network.bats
EXTRA_DIST += t/cedar/network_scenes.py t/cedar/scripted.bash
EXTRA_DIST += t/cedar/cedar.py t/cedar/scenes.py t/cedar/sessions-v1.sql
