# A cycle a minute, as HTCondor's negotiator runs by default. Left to itself allotd runs one on each
# change, which takes three to six times as long to simulate. Set this to 0 to see that.
NEGOTIATOR_MIN_INTERVAL = 60
