# controller_server for streamed paths of under a metre. Read it with nav2_teb.yaml or
# nav2_mppi.yaml. The frames, the footprint, the scan's topic and the vehicle's limits come from
# the scenario.
/**/controller_server:
  ros__parameters:
    use_sim_time: false
    controller_frequency: 20.0
    odom_topic: odom
    enable_stamped_cmd_vel: false
    min_x_velocity_threshold: 0.001
    min_theta_velocity_threshold: 0.001
    controller_plugins: [FollowPath]
    progress_checker_plugins: [progress_checker]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      # A new goal does not reset it, so the default would fail a car that waits its turn.
      required_movement_radius: 0.01
      movement_time_allowance: 86400.0
    goal_checker_plugins: [goal_checker]
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      # With the default, 0.25 m, each path would be finished before it began.
      xy_goal_tolerance: 0.02
      yaw_goal_tolerance: 0.25
      stateful: false

/**/local_costmap:
  ros__parameters:
    update_frequency: 10.0
    publish_frequency: 1.0
    rolling_window: true
    width: 2
    height: 2
    resolution: 0.025
    footprint_padding: 0.0
    plugins: [obstacle_layer, inflation_layer]
    obstacle_layer:
      plugin: nav2_costmap_2d::ObstacleLayer
      observation_sources: scan
      scan:
        data_type: LaserScan
        marking: true
        clearing: true
        inf_is_valid: true
        max_obstacle_height: 2.0
    inflation_layer:
      plugin: nav2_costmap_2d::InflationLayer
      inflation_radius: 0.25
      cost_scaling_factor: 20.0
