# Read after slam_toolbox_mapping.yaml. `map_file_name` is a serialized pose graph without its
# suffix, not a Nav2 map.
/**:
  ros__parameters:
    map_start_pose: [0.0, 0.0, 0.0]  # it does not load without one; `initialpose` corrects it
    map_update_interval: 60.0
    scan_buffer_size: 3
    loop_match_minimum_chain_size: 3
