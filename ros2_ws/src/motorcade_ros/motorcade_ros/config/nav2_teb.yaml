# teb_local_planner. The driver sets max_vel_x and max_vel_x_backwards with each path.
/**/controller_server:
  ros__parameters:
    FollowPath:
      plugin: teb_local_planner::TebLocalPlannerROS
      footprint_model.type: polygon
      dt_ref: 0.1
      dt_hysteresis: 0.03
      max_vel_x: 0.05
      max_vel_x_backwards: 0.05
      max_vel_theta: 1.6
      acc_lim_theta: 5.0
      penalty_epsilon: 0.02  # must stay below the slowest limit that the driver sets, 0.05
      weight_kinematics_turning_radius: 100.0
      use_proportional_saturation: true
      free_goal_vel: true
      allow_init_with_backwards_motion: true
      global_plan_overwrite_orientation: false
      global_plan_viapoint_sep: 0.1
      weight_viapoint: 10.0
      force_reinit_new_goal_dist: 0.0
      min_obstacle_dist: 0.03
      inflation_dist: 0.05
      feasibility_check_no_poses: 1  # the safety filter has this job, and a failure aborts the goal
      enable_homotopy_class_planning: false
