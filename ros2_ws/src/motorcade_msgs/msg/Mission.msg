bool active  # false cancels the mission
# The goal of the rear axle's centre, in the map frame.
float64 x
float64 y
float64 yaw
