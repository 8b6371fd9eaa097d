# Hands the turn to the next node of a simulation in lockstep.
uint64 number
builtin_interfaces/Time stamp
# How many messages have been sent on each topic so far. The receiver waits for those it takes.
string[] topics
uint64[] counts
