# A guard's heartbeat.
bool armed
string reason  # why the car drives or stands
