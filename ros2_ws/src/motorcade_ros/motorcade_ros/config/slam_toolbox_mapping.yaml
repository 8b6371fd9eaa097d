# slam_toolbox for an arena of a few metres. `/**` matches in any namespace; a bare node name
# would not. Remap /tf and /tf_static into the car's namespace.
/**:
  ros__parameters:
    use_sim_time: false
    scan_topic: scan_clean  # its beam count never changes, which slam_toolbox needs
    map_name: map
    map_frame: map
    odom_frame: odom
    base_frame: base_link
    enable_interactive_mode: false
    transform_publish_period: 0.05
    map_update_interval: 2.0
    resolution: 0.025
    min_laser_range: 0.05
    max_laser_range: 8.0
    minimum_time_interval: 0.1
    minimum_travel_distance: 0.1
    minimum_travel_heading: 0.1
    correlation_search_space_dimension: 0.2
    correlation_search_space_smear_deviation: 0.03
    loop_search_space_dimension: 1.0
    loop_search_maximum_distance: 1.0
