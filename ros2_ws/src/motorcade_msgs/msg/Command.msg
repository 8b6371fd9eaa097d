# From a car's driver to its guard.
float64 speed     # m/s
float64 steering  # rad, left positive
string reason     # why the car drives or stands
