# Nav2's MPPI controller. The driver caps its speed at the path's and keeps its curvature.
/**/controller_server:
  ros__parameters:
    FollowPath:
      plugin: nav2_mppi_controller::MPPIController
      motion_model: Ackermann
      time_steps: 20
      model_dt: 0.05  # no shorter than the controller's period
      batch_size: 500
      wz_max: 1.6
      wz_std: 0.6
      enforce_path_inversion: false
      critics: [ConstraintCritic, CostCritic, GoalCritic, GoalAngleCritic]
      # Every path is shorter than a metre, so the goal critics do the following.
      GoalCritic: {cost_weight: 15.0, threshold_to_consider: 2.0}
      GoalAngleCritic: {cost_weight: 5.0, threshold_to_consider: 2.0}
      CostCritic: {cost_weight: 0.5, consider_footprint: true}
