# What a car broadcasts in every control cycle. Map frame, SI units.
string<=32 name
builtin_interfaces/Time stamp
float64[3] pose        # x, y, yaw at the stamp
float64 lead           # seconds from the stamp until the claim reaches the wheels
float64[5] state       # x, y, yaw, speed, steering, predicted for that moment
float64[3] claim       # the commanded speed and steering, and the steering with which it would stop
float64[2] goal
float32[] observation  # empty while no policy runs
int8 group             # -1 for none
