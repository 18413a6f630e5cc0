# Swing two links up with a motor at the first joint only, knowing nothing of the dynamics.
/**:
  ros__parameters:
    # What you believe. Learning uses only the lengths, to place the tip, and the limits.
    plant:
      type: pendubot
      lengths: [0.5, 0.5]   # m
      torque_limit: 3.5     # N m

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        masses: [0.5, 0.5]  # kg, uniform rods
      sensor: {position_noise: 0.01, velocity_noise: 0.01}

    task:
      type: swing_up
      dt: 0.05              # s
      horizon: 3.0          # s
      cost_width: 0.25      # m
      start_deviation: 0.1
      start_angle_share: 0.1

    estimator: {position_noise: 0.01, velocity_noise: 0.01}
    model: {type: gp}
    learner: {type: pilco, threads: 2}
    experiment: {max_experience: 90.0}
