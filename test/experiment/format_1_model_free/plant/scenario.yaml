# DQN learns to balance the cart-pole, through the estimator and the guard.
/**:
  ros__parameters:
    plant:
      type: cartpole
      pole_length: 0.5     # m
      track_length: 4.8    # m, the cart's whole travel
      force_limit: 10.0    # N

    task:
      type: balance
      dt: 0.05                  # s
      horizon: 3.0              # s in a trial; a test lasts twice as long
      cost_width: 0.25          # m
      position_tolerance: 0.5   # m from the centre, at the end of a test
      start_deviation: 0.02

    learner:
      type: dqn                            # or ppo; or ddpg, with `forces: []`
      forces: [-4.0, -1.0, 0.0, 1.0, 4.0]  # N
      normalise: true                      # a balanced pole leans very little

    estimator: {position_noise: 0.002, velocity_noise: 0.01}
    sim:
      sensor: {position_noise: 0.002, velocity_noise: 0.01}

    experiment:
      max_experience: 1200.0   # s
      confirmations: 20
