# Swing up two links on a cart, knowing nothing of the dynamics.
/**:
  ros__parameters:
    # What you believe. Learning uses only the lengths, to place the tip, and the limits.
    plant:
      type: double_cartpole
      lengths: [0.6, 0.6]   # m
      force_limit: 20.0     # N

    # The truth, which only the simulator reads. What is left out under sim.plant is as believed.
    sim:
      plant:
        cart_mass: 0.5      # kg
        masses: [0.5, 0.5]  # kg, uniform rods
        cart_friction: 0.1  # N s/m
      sensor: {position_noise: 0.01, velocity_noise: 0.01}

    task:
      type: swing_up
      dt: 0.05              # s
      horizon: 5.0          # s
      cost_width: 0.5       # m
      start_deviation: 0.1
      start_angle_share: 0.1
      position_tolerance: 0.3

    estimator: {position_noise: 0.01, velocity_noise: 0.01}
    model: {type: gp}
    learner: {type: pilco, threads: 2}
    experiment: {max_experience: 150.0}
